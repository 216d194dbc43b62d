# Each version's C++ sources, built with today's headers into build/PRESET/compatibility/VERSION.
file(GLOB clients CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} v*/client.cc)
foreach(client IN LISTS clients)
  cmake_path(GET client PARENT_PATH version)
  add_executable(${version}_client ${client})
  target_link_libraries(${version}_client PRIVATE Livegrid::client)
  livegrid_add_plugin(${version}_formula ${version}/plugins/formula.cc)
  livegrid_add_plugin(${version}_mutator ${version}/plugins/mutator.cc)

  set(folder ${PROJECT_BINARY_DIR}/compatibility/${version})
  foreach(name client formula mutator)
    target_compile_options(${version}_${name} PRIVATE -O0)
    set_target_properties(${version}_${name} PROPERTIES OUTPUT_NAME ${name}
      RUNTIME_OUTPUT_DIRECTORY ${folder} LIBRARY_OUTPUT_DIRECTORY ${folder})
  endforeach()
endforeach()
