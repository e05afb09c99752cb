walsim_layer(walsim_real)

find_library(PQ_LIBRARY pq REQUIRED)
find_path(PQ_INCLUDE_DIR libpq-fe.h PATH_SUFFIXES postgresql pgsql REQUIRED)
target_include_directories(walsim_real SYSTEM PRIVATE ${PQ_INCLUDE_DIR})
target_link_libraries(walsim_real PRIVATE ${PQ_LIBRARY})

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS scripts/extension.c)
file(READ scripts/extension.c extension_source)
configure_file(scripts/extension_source.cpp.in extension_source.cpp @ONLY)
target_sources(walsim_real PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/extension_source.cpp)
