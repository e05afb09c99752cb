file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(explore_tests ${sources})
walsim_compile_by_folder(explore_tests ${sources})
target_link_libraries(explore_tests PRIVATE walsim_layers GTest::gtest_main)
target_compile_options(explore_tests PRIVATE -O0)
target_compile_definitions(explore_tests PRIVATE WALSIM_TRACES="${PROJECT_SOURCE_DIR}/traces")
walsim_test_runs(explore_tests walsim)

add_test(NAME explore_tests COMMAND explore_tests --gtest_filter=-InChromium.*:InGraphviz.*
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# CTest lists a skipped test by its name alone, so the name says what it needs.
function(walsim_picture_test name suite)
  add_test(NAME ${name} COMMAND explore_tests --gtest_filter=${suite}.*)
  set_tests_properties(${name} PROPERTIES
    LABELS pictures SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")
endfunction()

walsim_picture_test("page_tests, which need Chromium" InChromium)
walsim_picture_test("dot_tests, which need Graphviz" InGraphviz)
