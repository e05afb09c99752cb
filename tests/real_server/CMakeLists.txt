add_executable(real_server_tests confirm_test.cpp)
target_link_libraries(real_server_tests PRIVATE walsim_layers GTest::gtest_main)
target_compile_options(real_server_tests PRIVATE -O0)
walsim_test_runs(real_server_tests walsim)

# CTest lists a skipped test by its name alone, so the name says what it needs. A suite is skipped
# as a whole, so a skip hides no failure.
function(walsim_real_server_test name suite)
  add_test(NAME ${name} COMMAND real_server_tests --gtest_filter=${suite}.*)
  set_tests_properties(${name} PROPERTIES
    LABELS real_server SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")
endfunction()

walsim_real_server_test("confirm_tests, which need PostgreSQL 17+" OnRealServer)
walsim_real_server_test("gap_tests, which need PostgreSQL 17+ and gdb" UnderDebugger)
add_test(NAME confirm_input_tests
         COMMAND real_server_tests --gtest_filter=-OnRealServer.*:UnderDebugger.*)
