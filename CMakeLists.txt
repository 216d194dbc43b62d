cmake_minimum_required(VERSION 3.25)
project(Livegrid VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Precompiled.cmake)
include(cmake/Targets.cmake)

# The core: no sockets, disks or protobuf.
livegrid_library(base FOLDERS common/base
  LINK absl::status absl::statusor absl::strings absl::any_invocable absl::flat_hash_map
       absl::flat_hash_set absl::btree absl::inlined_vector absl::time fmt::fmt
       simdjson::simdjson Threads::Threads)
livegrid_library(data FOLDERS common/data LINK livegrid_base PkgConfig::xxhash)
livegrid_library(plugin FOLDERS common/plugin LINK livegrid_data)
livegrid_library(query
  FOLDERS common/query common/query/functions common/query/index common/query/results common/query/sql
  LINK livegrid_plugin hwy::hwy PkgConfig::icu PkgConfig::regex)
livegrid_library(api FOLDERS common/api LINK livegrid_query)
livegrid_library(link FOLDERS common/link LINK livegrid_api)
livegrid_library(node
  FOLDERS lvc-node lvc-node/commit lvc-node/partition lvc-node/placement lvc-node/reads
          lvc-node/replica lvc-node/replication lvc-node/store lvc-node/writes
  LINK livegrid_api)
livegrid_library(gateway
  FOLDERS gateway gateway/access gateway/admin gateway/archive gateway/delivery gateway/door
          gateway/feed gateway/hub gateway/results gateway/routing gateway/session gateway/sql
          gateway/system
  LINK livegrid_api OpenSSL::Crypto)
livegrid_library(client FOLDERS client/cpp LINK livegrid_api)
livegrid_library(processor FOLDERS processor/host processor/host/plugin processor/views
  LINK livegrid_client)
include(cmake/Sdk.cmake)

# Adapters.
livegrid_library(plugin_adapters FOLDERS common/plugin/adapters LINK livegrid_plugin ${CMAKE_DL_LIBS})
livegrid_library(system FOLDERS common/wire/system LINK livegrid_base)
livegrid_library(direct FOLDERS common/wire/direct LINK livegrid_api livegrid_system)
livegrid_library(tls FOLDERS common/wire/tls LINK livegrid_direct OpenSSL::SSL)
livegrid_library(http FOLDERS common/wire/http LINK livegrid_tls Boost::headers)
livegrid_library(zmq FOLDERS common/wire/zmq LINK livegrid_tls PkgConfig::zmq)
livegrid_library(access_adapters FOLDERS gateway/access/adapters
  LINK livegrid_gateway livegrid_tls PkgConfig::jose yaml-cpp)
include(cmake/Console.cmake)
livegrid_library(web FOLDERS gateway/adapters/http
  LINK livegrid_gateway livegrid_console livegrid_system)
livegrid_library(node_adapters FOLDERS lvc-node/adapters LINK livegrid_node)

option(LIVEGRID_CORE_ONLY "Leave out everything that needs gRPC, for ThreadSanitizer" OFF)
if(NOT LIVEGRID_CORE_ONLY)
  include(cmake/Network.cmake)
  include(cmake/Program.cmake)
endif()

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
