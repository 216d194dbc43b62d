# Test programs run from the repository's root.
find_package(GTest CONFIG REQUIRED)
find_package(SQLite3 REQUIRED)
pkg_check_modules(corpus REQUIRED IMPORTED_TARGET liblzma libmd)

livegrid_precompile(test_headers HEADERS <gmock/gmock.h> OPTIONS -O0 LINK GTest::gmock)
livegrid_library(testing FOLDERS support
  LINK livegrid_client livegrid_direct livegrid_gateway livegrid_node GTest::gmock)
# A library, to be optimised: seeds a minute are what finds faults.
livegrid_library(cluster_simulation FOLDERS simulation/cluster/world simulation/cluster/run
  LINK livegrid_link livegrid_testing)

livegrid_test(base FOLDERS common/base LINK livegrid_base)
livegrid_test(data FOLDERS common/data LINK livegrid_data)
livegrid_test(query FOLDERS common/query common/query/index common/query/results
  LINK livegrid_query SQLite::SQLite3)
livegrid_test(direct FOLDERS common/api common/wire/direct common/wire/system
  LINK livegrid_direct)
livegrid_test(http FOLDERS common/wire/http LINK livegrid_http)
livegrid_test(link FOLDERS common/link LINK livegrid_link)
livegrid_test(zmq FOLDERS common/wire/zmq LINK livegrid_zmq)
livegrid_test(journal FOLDERS lvc-node/adapters LINK livegrid_node_adapters)
livegrid_test(node FOLDERS lvc-node lvc-node/store lvc-node/partition LINK livegrid_node)
livegrid_test(placement FOLDERS lvc-node/placement LINK livegrid_node)
livegrid_test(gateway FOLDERS gateway gateway/access gateway/admin gateway/archive gateway/feed
  gateway/system LINK livegrid_gateway)
livegrid_test(simulation FOLDERS simulation LINK SQLite::SQLite3)
livegrid_test(cluster FOLDERS simulation/cluster LINK livegrid_cluster_simulation)
set_tests_properties(cluster PROPERTIES COST 100)  # The longest by far, so it starts first.
livegrid_test(language FOLDERS docs sqllogic LINK PkgConfig::corpus)
livegrid_test(client FOLDERS client LINK livegrid_client)
add_subdirectory(fuzz)
add_subdirectory(processor)

if(NOT LIVEGRID_CORE_ONLY)
  livegrid_test(network FOLDERS client/adapters common/wire gateway/adapters
    LINK livegrid_gateway_adapters livegrid_client_adapters)
  livegrid_test(etcd FOLDERS common/wire/etcd LINK livegrid_etcd)
  livegrid_test(cli FOLDERS cli LINK livegrid_cli)
  add_subdirectory(bench)
  add_subdirectory(compatibility)

  # For client/scenarios. It links the library as it is installed.
  add_executable(client_driver client/cpp/driver.cc client/cpp/spelling.cc)
  target_compile_options(client_driver PRIVATE ${LIVEGRID_WARNINGS} -O0)
  target_link_libraries(client_driver PRIVATE Livegrid::client simdjson::simdjson)
endif()
