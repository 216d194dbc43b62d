find_package(CLI11 CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(LibLZMA REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(edit REQUIRED IMPORTED_TARGET libedit)

livegrid_library(cli
  FOLDERS cli/bench cli/cluster cli/commands cli/demo cli/flags cli/load cli/output cli/process
          cli/admin cli/archive cli/completion cli/processor cli/role cli/security cli/serve cli/shell
  LINK livegrid_client livegrid_direct livegrid_gateway livegrid_link livegrid_node
       livegrid_node_adapters livegrid_client_adapters livegrid_processor livegrid_plugin_adapters
       livegrid_gateway_adapters livegrid_access_adapters livegrid_http livegrid_etcd livegrid_zmq
       livegrid_web CLI11::CLI11 spdlog::spdlog yaml-cpp PkgConfig::edit LibLZMA::LibLZMA
       ZLIB::ZLIB)

add_executable(livegrid cli/main.cc)
target_compile_options(livegrid PRIVATE ${LIVEGRID_WARNINGS})
target_compile_definitions(livegrid PRIVATE LIVEGRID_VERSION="${PROJECT_VERSION}")
target_link_libraries(livegrid PRIVATE livegrid_cli)
target_link_options(livegrid PRIVATE LINKER:-z,relro,-z,now)
add_dependencies(livegrid ${LIVEGRID_BUNDLED_PLUGINS})
install(TARGETS livegrid RUNTIME DESTINATION bin COMPONENT program)

# The formula of `bench processor`, which finds it relative to the program.
livegrid_add_plugin(bench_valuation cli/bench/plugin/valuation.cc)
target_compile_options(bench_valuation PRIVATE ${LIVEGRID_WARNINGS})
set_target_properties(bench_valuation PROPERTIES
  OUTPUT_NAME valuation LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/livegrid/bench)
add_dependencies(livegrid bench_valuation)
install(TARGETS bench_valuation LIBRARY DESTINATION lib/livegrid/bench COMPONENT program)
