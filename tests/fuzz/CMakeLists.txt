walsim_test_folder(property_tests ${PROJECT_SOURCE_DIR}/properties/tests)
set_tests_properties(property_tests PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)

# All that runs on several threads, with only the small models: a build for the thread sanitizer is
# quick.
add_executable(thread_tests EXCLUDE_FROM_ALL
  ../sim/campaign_test.cpp ../sim/search_test.cpp ../sim/shared_search_test.cpp
  ../../model/systems/examples/ring.cpp ../../model/systems/examples/two_phase_commit.cpp ../../properties/bench.cpp)
target_link_libraries(thread_tests PRIVATE walsim_sim GTest::gtest_main)
target_compile_options(thread_tests PRIVATE -O0)
set_target_properties(thread_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

find_package(benchmark REQUIRED)
add_executable(step_benchmark step_benchmark.cpp)
target_link_libraries(step_benchmark PRIVATE walsim_layers benchmark::benchmark_main)

if(WALSIM_MPI)
  if(WALSIM_NATIVE)
    set(pg_config ${PROJECT_BINARY_DIR}/postgres/pg_config)
  endif()
  add_test(NAME mpi_campaign COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mpi_campaign
                                     $<TARGET_FILE:walsim> $<TARGET_FILE:walsim-mpi> ${pg_config})
endif()
