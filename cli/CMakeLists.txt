find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)

set(model_dir ${PROJECT_SOURCE_DIR}/model)
file(GLOB_RECURSE built_in_files CONFIGURE_DEPENDS ${model_dir}/*.toml ${model_dir}/postgres/*.cpp
     ${PROJECT_SOURCE_DIR}/traces/*.json)
# The list is a dependency too, so that a file that is removed leaves the program.
file(CONFIGURE OUTPUT built_in_files.txt CONTENT "${built_in_files}")
add_custom_command(OUTPUT built_in_files.cpp
  COMMAND ${CMAKE_COMMAND} -DMODEL_DIR=${model_dir} -DOUTPUT=built_in_files.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${built_in_files} ${CMAKE_CURRENT_BINARY_DIR}/built_in_files.txt
  VERBATIM)

walsim_layer(walsim_cli ${CMAKE_CURRENT_BINARY_DIR}/built_in_files.cpp)
target_link_libraries(walsim_cli PRIVATE CLI11::CLI11 tomlplusplus::tomlplusplus)
target_compile_definitions(walsim_cli PRIVATE WALSIM_VERSION="${PROJECT_VERSION}"
                                              WALSIM_NATIVE=$<BOOL:${WALSIM_NATIVE}>)
# Nothing here is hot, and the optimiser would double the time that a first build spends on it.
target_compile_options(walsim_cli PRIVATE -O0)

add_executable(walsim main.cpp)
target_link_libraries(walsim PRIVATE walsim_layers)
set_target_properties(walsim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_subdirectory(explore)
add_subdirectory(export)
add_subdirectory(package)

option(WALSIM_MPI "Also build walsim-mpi, which shares a campaign among MPI ranks" OFF)
if(WALSIM_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
  add_executable(walsim-mpi mpi/main.cpp)
  target_link_libraries(walsim-mpi PRIVATE walsim_layers MPI::MPI_CXX)
  set_target_properties(walsim-mpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
