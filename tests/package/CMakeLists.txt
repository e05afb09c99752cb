# `run` links these against the package. Compiling them here too means that an edit which breaks a
# promised name fails the ordinary build.
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/examples/*.cpp)
add_library(package_users OBJECT mistakes.cpp promised_frame.cpp promised_names.cpp ${examples})
target_link_libraries(package_users PRIVATE walsim_options)
target_include_directories(package_users PRIVATE ${PROJECT_SOURCE_DIR}/cli/package/include)
target_compile_options(package_users PRIVATE -O0)
