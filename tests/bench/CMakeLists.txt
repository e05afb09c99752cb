add_executable(search_profile search_profile.cpp)
target_link_libraries(search_profile PRIVATE walsim_layers)

# walsim with the textbook protocols that classics/compare times.
file(GLOB sources CONFIGURE_DEPENDS classics/*.cpp)
add_executable(classics ${sources})
walsim_compile_by_folder(classics ${sources})
target_link_libraries(classics PRIVATE walsim::main walsim_options)

# What SPIN counts without reductions, for N = 3.
foreach(pair IN ITEMS bakery=18058 election=177 fast=11756 filter=2354 mcs=1064 philosophers=27
                      pipeline=129654 ricart=836 stabilizing=454 szymanski=2851 window=10108)
  string(REPLACE = ";" pair ${pair})
  list(POP_FRONT pair protocol states)
  add_test(NAME classic_${protocol}
           COMMAND classics check ${CMAKE_CURRENT_SOURCE_DIR}/classics/classic.toml
                   --set protocol=${protocol} --reduce none --json)
  set_tests_properties(classic_${protocol} PROPERTIES
    PASS_REGULAR_EXPRESSION "\"verdict\": \"holds\".*\"states\": ${states},")
endforeach()
