enable_language(C)
walsim_test_folder(native_tests .)
foreach(name IN ITEMS calls files lines races)
  add_executable(native_${name} ${name}.c)
  target_compile_options(native_${name} PRIVATE -O1 -g -Wall -Wextra -Wconversion
                                                $<$<BOOL:${WALSIM_WERROR}>:-Werror>)
  add_dependencies(native_tests native_${name})
endforeach()
target_link_libraries(native_calls PRIVATE Threads::Threads)
target_compile_definitions(native_tests PRIVATE
  WALSIM_FILES="$<TARGET_FILE:native_files>" WALSIM_LINES="$<TARGET_FILE:native_lines>"
  WALSIM_CALLS="$<TARGET_FILE:native_calls>" WALSIM_RACES="$<TARGET_FILE:native_races>")
set_tests_properties(native_tests PROPERTIES SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")
# Spoils freed memory, since no sanitizer sees inside libdw.
set_tests_properties(native_tests PROPERTIES
  ENVIRONMENT "GLIBC_TUNABLES=glibc.malloc.tcache_count=0;MALLOC_PERTURB_=85")
