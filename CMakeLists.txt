cmake_minimum_required(VERSION 3.25)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  # In place of CMake's -O3, under which GCC 12 warns falsely about joined strings.
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags of a release build")
endif()
project(walsim VERSION 0.2.0 LANGUAGES CXX
        DESCRIPTION "A deterministic simulator and model checker for PostgreSQL's write-ahead log")

option(WALSIM_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(WALSIM_WERROR "Treat compiler warnings as errors" OFF)
option(WALSIM_UNITY "Compile the files of a folder together" ON)
string(COMPARE EQUAL ${CMAKE_SYSTEM_PROCESSOR} x86_64 is_x86_64)
option(WALSIM_NATIVE "Build what runs real programs under the scheduler" ${is_x86_64})
set(WALSIM_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(Boost 1.74 REQUIRED COMPONENTS context)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
if(WALSIM_NATIVE)
  set(WALSIM_NATIVE_LIBRARIES dw elf seccomp Zydis)
endif()

# sim/base/hooks.cpp takes these calls, in every program that has the engine.
set(WALSIM_LINK_OPTIONS malloc calloc realloc free strdup
  __cxa_guard_acquire __cxa_guard_release __cxa_guard_abort
  __cxa_allocate_exception __cxa_throw _ZSt17current_exceptionv)
list(TRANSFORM WALSIM_LINK_OPTIONS PREPEND LINKER:--wrap=)
# A search watches the globals, among which lld puts the table that lazy binding writes to.
list(APPEND WALSIM_LINK_OPTIONS LINKER:-z,now)

# What every part of the project is compiled with.
add_library(walsim_options INTERFACE)
target_compile_features(walsim_options INTERFACE cxx_std_20)
target_include_directories(walsim_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(walsim_options INTERFACE
  -Wall -Wextra -Wconversion $<$<BOOL:${WALSIM_WERROR}>:-Werror>)
# A folder is one large unit, in which GCC would stop inlining even the smallest accessors.
target_compile_options(walsim_options INTERFACE
  $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=150>)
target_link_libraries(walsim_options INTERFACE
  Boost::context fmt::fmt Threads::Threads ${XXHASH_LIBRARY})
target_link_options(walsim_options INTERFACE ${WALSIM_LINK_OPTIONS})
if(WALSIM_SANITIZE)
  target_compile_options(walsim_options INTERFACE
    -fsanitize=${WALSIM_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(walsim_options INTERFACE -fsanitize=${WALSIM_SANITIZE})
endif()

# Compiles a target's sources a folder at a time. Most of a file's cost is in the headers that its
# neighbours share, so the build and the lint take a quarter as long.
function(walsim_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${WALSIM_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# A layer is every source file below the current folder but for tests and main(). Its files
# register models and properties as they load, so it is linked as objects: an archive would drop
# them.
add_library(walsim_layers INTERFACE)
function(walsim_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "(_test|/main)\\.cpp$")
  if(NOT WALSIM_NATIVE)
    list(FILTER sources EXCLUDE REGEX "/(sim/native|real/(server|judges|run|platform))/[^/]*$")
  endif()
  add_library(${name} OBJECT ${sources} ${ARGN})
  walsim_compile_by_folder(${name} ${sources})
  target_link_libraries(${name} PUBLIC walsim_options)
  target_link_libraries(walsim_layers INTERFACE ${name} $<TARGET_OBJECTS:${name}>)
endfunction()

add_subdirectory(sim)
add_subdirectory(model)
add_subdirectory(properties)
add_subdirectory(real)
add_subdirectory(cli)

if(WALSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
