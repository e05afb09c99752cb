# walsim::main, for a program outside the checkout. Nothing refers to the objects that register
# commands and models, so the whole archive is linked.
add_library(walsim_archive STATIC main.cpp)
target_link_libraries(walsim_archive PRIVATE
  walsim_sim walsim_model walsim_properties walsim_real walsim_cli)
target_compile_options(walsim_archive PRIVATE -O0)
set_target_properties(walsim_archive PROPERTIES OUTPUT_NAME walsim)

add_library(walsim_main INTERFACE)
add_library(walsim::main ALIAS walsim_main)
target_compile_features(walsim_main INTERFACE cxx_std_20)
target_include_directories(walsim_main INTERFACE include ${PROJECT_SOURCE_DIR})
# A large frame then meets the end of a process's stack, and cannot jump over it.
target_compile_options(walsim_main INTERFACE -fstack-clash-protection)
target_link_options(walsim_main INTERFACE ${WALSIM_LINK_OPTIONS})
target_link_libraries(walsim_main INTERFACE $<LINK_LIBRARY:WHOLE_ARCHIVE,walsim_archive>)

# `walsim new` looks for the package from where the program is, since a prefix may be moved.
include(GNUInstallDirs)
set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/walsim)
file(RELATIVE_PATH from_program
  ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/cmake/walsim)
target_compile_definitions(walsim_cli PRIVATE WALSIM_PACKAGE_FROM_PROGRAM="${from_program}")

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
include(CMakePackageConfigHelpers)

# The manual page and the completion are written from the registries.
add_executable(walsim_describe describe/main.cpp)
target_link_libraries(walsim_describe PRIVATE walsim_layers)
target_compile_options(walsim_describe PRIVATE -O0)
add_custom_command(OUTPUT walsim.1.gz walsim.bash
  COMMAND walsim_describe walsim.1 walsim.bash
  COMMAND gzip -9nf walsim.1
  DEPENDS walsim_describe VERBATIM)
add_custom_command(OUTPUT walsim.hpp
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DOUTPUT=walsim.hpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/join_headers.cmake
  DEPENDS join_headers.cmake include/walsim.hpp walsim_archive VERBATIM)
add_custom_target(walsim_library DEPENDS walsim.hpp)
add_dependencies(walsim_library walsim_archive)
add_custom_target(walsim_installables ALL DEPENDS walsim.1.gz walsim.bash)
add_dependencies(walsim_installables walsim walsim_library)

set(include_dir ${CMAKE_INSTALL_INCLUDEDIR})
set(archive_dir ${CMAKE_INSTALL_LIBDIR})
configure_package_config_file(walsim-config.cmake.in walsim-config.cmake
  INSTALL_DESTINATION ${config_dir} PATH_VARS include_dir archive_dir)
write_basic_package_version_file(walsim-config-version.cmake COMPATIBILITY AnyNewerVersion)

# The build folder is a package too.
set(here ${CMAKE_CURRENT_BINARY_DIR})
set(include_dir ${here})
set(archive_dir ${here})
configure_package_config_file(walsim-config.cmake.in ${PROJECT_BINARY_DIR}/walsim-config.cmake
  INSTALL_PREFIX ${PROJECT_BINARY_DIR} INSTALL_DESTINATION . PATH_VARS include_dir archive_dir)

# scripts/run builds the program alone, which leaves the rest missing or out of date.
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
  [[${CMAKE_COMMAND}]] --build [[${PROJECT_BINARY_DIR}]] --target walsim_installables)")
install(TARGETS walsim walsim_archive)
install(FILES ${here}/walsim-config.cmake ${here}/walsim-config-version.cmake
        DESTINATION ${config_dir})
install(FILES ${here}/walsim.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${here}/walsim.bash RENAME walsim
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# What the manual links to lies beside it in the checkout, and among its pages once installed.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(page ${pages})
  file(READ ${page} text)
  string(REGEX REPLACE "]\\((\\.\\./model/|\\.\\./|docs/)" "](" text "${text}")
  string(REPLACE "](LICENSE)" "](copyright)" text "${text}")
  cmake_path(GET page FILENAME name)
  file(WRITE ${here}/manual/${name} "${text}")
  install(FILES ${here}/manual/${name} TYPE DOC)
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC PATTERN build EXCLUDE PATTERN *.md EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/traces ${PROJECT_SOURCE_DIR}/model/profiles TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/model/patches TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)
install(FILES ${here}/walsim.hpp TYPE INCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The walsim developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What it takes to link walsim::main, and to build the extension of `walsim confirm`.
file(STRINGS ${PROJECT_SOURCE_DIR}/scripts/packages for_building REGEX "^program ")
list(TRANSFORM for_building REPLACE "^program +" "")
list(JOIN for_building ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, gdb")
set(CPACK_PACKAGE_DESCRIPTION
  "It checks a change to the WAL machinery under every interleaving, shows the\nshortest failure, and compares itself with a real server.")
include(CPack)
