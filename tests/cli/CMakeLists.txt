# These tests run the program itself.
walsim_test_folder(cli_tests .)
walsim_test_runs(cli_tests walsim)
set_tests_properties(cli_tests PROPERTIES COST 1)
