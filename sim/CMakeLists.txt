walsim_layer(walsim_sim)

# Whatever the rest is built with, the searches need the optimiser to bear a sanitizer's cost.
if(WALSIM_SANITIZE)
  target_compile_options(walsim_sim PRIVATE -O1)
endif()

if(WALSIM_NATIVE)
  foreach(name IN LISTS WALSIM_NATIVE_LIBRARIES)
    find_library(${name}_LIBRARY ${name} REQUIRED)
    target_link_libraries(walsim_sim PRIVATE ${${name}_LIBRARY})
  endforeach()
endif()
