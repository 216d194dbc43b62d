option(LIVEGRID_FUZZ "Link the fuzz targets with libFuzzer, which takes Clang" OFF)

if(LIVEGRID_FUZZ)
  find_package(LibLZMA REQUIRED)
  find_package(ZLIB REQUIRED)
  # Only what the targets reach: the libraries that hold it are large, and some need gRPC.
  set(reached
    cli/commands/parameter_flag cli/flags/config_file cli/flags/flag_set cli/load/batch_encoder
    cli/load/column_profile cli/load/convention cli/load/csv_header cli/load/csv_reader
    cli/load/field_map cli/load/file_format cli/load/file_parser cli/load/flat_json cli/load/codec
    cli/load/json_extent cli/load/json_reader cli/load/number_range cli/load/number_spelling
    cli/load/parsed_field cli/load/record_reader cli/load/spelling cli/load/survey
    cli/load/time_spelling cli/load/transcoder cli/load/typed_text cli/load/unpacker
    cli/output/csv_text cli/output/terminal_text cli/process/input common/wire/system/address
    common/wire/zmq/bus_url common/wire/zmq/fragments common/wire/zmq/network gateway/access/rights
    gateway/access/rule_text gateway/session/bound_query)
  list(TRANSFORM reached REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0.cc")
  set(folders common/wire/tls gateway/access/adapters gateway/door lvc-node/adapters
              lvc-node/partition lvc-node/store)
  list(TRANSFORM folders PREPEND ${PROJECT_SOURCE_DIR}/)
  livegrid_library(fuzzed FOLDERS ${folders}
    LINK livegrid_link OpenSSL::SSL PkgConfig::jose PkgConfig::zmq yaml-cpp LibLZMA::LibLZMA
         ZLIB::ZLIB)
  target_sources(livegrid_fuzzed PRIVATE ${reached})

  livegrid_library(fuzz FOLDERS . engine targets LINK livegrid_fuzzed Livegrid::sdk)
  add_executable(fuzzer $<TARGET_OBJECTS:livegrid_fuzz>)
  target_link_libraries(fuzzer PRIVATE livegrid_fuzzed)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
elseif(NOT LIVEGRID_CORE_ONLY)
  livegrid_test(fuzz FOLDERS . engine replay targets LINK livegrid_cli Livegrid::sdk)
endif()
