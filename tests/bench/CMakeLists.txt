add_executable(search_profile search_profile.cpp)
target_link_libraries(search_profile PRIVATE walsim_layers)

# walsim with the textbook protocols that `peers` times.
file(GLOB sources CONFIGURE_DEPENDS classics/*.cpp)
add_executable(classics ${sources})
walsim_compile_by_folder(classics ${sources})
target_link_libraries(classics PRIVATE walsim::main walsim_options)
