find_package(rapidcheck REQUIRED)

walsim_layer(walsim_properties)
target_link_libraries(walsim_properties PUBLIC rapidcheck)
