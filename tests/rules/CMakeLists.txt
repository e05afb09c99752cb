# A program such as a user would write, and tests that run it.
file(GLOB sources CONFIGURE_DEPENDS program/*.cpp)
add_executable(careless_walsim ${sources})
walsim_compile_by_folder(careless_walsim ${sources})
target_link_libraries(careless_walsim PRIVATE walsim::main walsim_options)

walsim_test_folder(rules_tests .)
walsim_test_runs(rules_tests careless_walsim)
