# The plugin SDK, its CMake package, and the bundled plugins.
include(CMakePackageConfigHelpers)
include(cmake/LivegridPlugins.cmake)

add_library(livegrid_sdk INTERFACE)
add_library(Livegrid::sdk ALIAS livegrid_sdk)
set_target_properties(livegrid_sdk PROPERTIES EXPORT_NAME sdk)
target_compile_features(livegrid_sdk INTERFACE cxx_std_20)
target_include_directories(livegrid_sdk INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/processor/sdk>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/common/plugin>
  $<INSTALL_INTERFACE:include>)

# The component "sdk" needs no build.
set(package_dir lib/cmake/Livegrid)
set(package_files cmake/LivegridConfig.cmake ${PROJECT_BINARY_DIR}/LivegridConfigVersion.cmake)
write_basic_package_version_file(LivegridConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(DIRECTORY processor/sdk/livegrid common/plugin/livegrid DESTINATION include COMPONENT sdk)
install(TARGETS livegrid_sdk EXPORT LivegridTargets COMPONENT sdk)
install(EXPORT LivegridTargets NAMESPACE Livegrid:: DESTINATION ${package_dir} COMPONENT sdk)
install(FILES ${package_files} cmake/LivegridPlugins.cmake cmake/LivegridPlugin.map
        DESTINATION ${package_dir} COMPONENT sdk)

# The program finds them at ../lib/livegrid/plugins, built or installed.
set(LIVEGRID_BUNDLED_PLUGINS statistics matcher)
foreach(plugin IN LISTS LIVEGRID_BUNDLED_PLUGINS)
  livegrid_sources(sources processor/plugins/${plugin})
  livegrid_add_plugin(${plugin} ${sources})
  target_include_directories(${plugin} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${plugin} PRIVATE ${LIVEGRID_WARNINGS})
  set_target_properties(${plugin} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/livegrid/plugins)
  install(TARGETS ${plugin} LIBRARY DESTINATION lib/livegrid/plugins COMPONENT program)
endforeach()

# examples/risk is a project of its own. Nothing builds this target: it gives the lint its flags.
add_library(risk_example OBJECT EXCLUDE_FROM_ALL examples/risk/risk.cc examples/risk/risk_test.cc)
target_link_libraries(risk_example PRIVATE Livegrid::sdk)
target_compile_options(risk_example PRIVATE ${LIVEGRID_WARNINGS})
