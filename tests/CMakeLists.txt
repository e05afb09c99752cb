find_package(GTest REQUIRED)

# One program and one CTest test for each folder of *_test.cpp files.
function(walsim_test_folder name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources INCLUDE REGEX "_test\\.cpp$")
  if(NOT sources)
    return()
  endif()
  add_executable(${name} ${sources})
  walsim_compile_by_folder(${name} ${sources})
  target_link_libraries(${name} PRIVATE walsim_layers GTest::gtest_main ${ARGN})
  # The tests' own code is not where the time goes, and compiles in half the time like this.
  target_compile_options(${name} PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

# Gives a test program the class ProgramTest, which runs `program`.
function(walsim_test_runs name program)
  set(source ${PROJECT_SOURCE_DIR}/tests/cli/program.cpp)
  target_sources(${name} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES
    COMPILE_DEFINITIONS WALSIM_PROGRAM="$<TARGET_FILE:${program}>")
  add_dependencies(${name} ${program})
endfunction()

walsim_test_folder(sim_tests sim)
walsim_test_folder(model_tests model)
walsim_test_folder(reduction_tests reductions)
add_subdirectory(bench)
add_subdirectory(cli)
add_subdirectory(explore)
add_subdirectory(fuzz)
if(WALSIM_NATIVE)
  add_subdirectory(native)
endif()
add_subdirectory(package)
add_subdirectory(real_server)
add_subdirectory(rules)
add_test(NAME manual COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs/pages $<TARGET_FILE:walsim>)
if(WALSIM_NATIVE)
  set(name "manual_commands, which need Debian's PostgreSQL")
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs/commands)
  set_tests_properties(${name} PROPERTIES LABELS real_server SKIP_RETURN_CODE 77 COST 1)
endif()
add_test(NAME layers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layers/check ${PROJECT_SOURCE_DIR})
add_test(NAME layers_check_can_fail COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layers/can_fail)

# What `.ci/sanitize address` runs.
add_custom_target(sanitized_tests)
add_dependencies(sanitized_tests cli_tests explore_tests model_tests property_tests sim_tests)
# The longest starts first.
set_tests_properties(reduction_tests PROPERTIES COST 2)
