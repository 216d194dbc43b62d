# The C++ client as it is installed: Livegrid::client, and the component "client".

# One object with the client and its values, and of the other libraries only what those reach. So
# a user gets one archive, without the server's code or the libraries that only that needs.
set(whole client_adapters client data base)
set(reached wire proto tls system api query plugin)
foreach(list IN ITEMS whole reached)
  list(TRANSFORM ${list} REPLACE ".+" "$<TARGET_FILE:livegrid_\\0>")
endforeach()
add_custom_command(OUTPUT livegrid_client.o
  COMMAND ${CMAKE_LINKER} --relocatable -o livegrid_client.o
          --whole-archive ${whole} --no-whole-archive --start-group ${reached} --end-group
  DEPENDS ${whole} ${reached}
  COMMENT "Gathering the client library" VERBATIM)

add_library(livegrid_client_package STATIC livegrid_client.o)
add_library(Livegrid::client ALIAS livegrid_client_package)
set_target_properties(livegrid_client_package PROPERTIES
  EXPORT_NAME client OUTPUT_NAME livegrid_client LINKER_LANGUAGE CXX
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_compile_features(livegrid_client_package INTERFACE cxx_std_20)
target_include_directories(livegrid_client_package INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/client/cpp/adapters>
  $<INSTALL_INTERFACE:include>)
# LivegridConfig.cmake finds each of these.
target_link_libraries(livegrid_client_package
  PUBLIC absl::statusor absl::any_invocable absl::btree absl::flat_hash_map absl::inlined_vector
         fmt::fmt
  PRIVATE gRPC::grpc++ protobuf::libprotobuf OpenSSL::SSL simdjson::simdjson
          $<BUILD_INTERFACE:PkgConfig::xxhash> $<INSTALL_INTERFACE:PkgConfig::livegrid_xxhash>
          Threads::Threads)
# Instrumented code needs its runtime, and Abseil lays out its B-trees differently in it.
string(REGEX MATCHALL "-fsanitize=[^ ]+" sanitizers "${CMAKE_CXX_FLAGS}")
target_compile_options(livegrid_client_package INTERFACE ${sanitizers})
target_link_options(livegrid_client_package INTERFACE ${sanitizers})

install(TARGETS livegrid_client_package EXPORT LivegridClientTargets
        ARCHIVE DESTINATION lib COMPONENT client)
install(EXPORT LivegridClientTargets NAMESPACE Livegrid:: DESTINATION ${package_dir} COMPONENT client)
install(FILES ${package_files} DESTINATION ${package_dir} COMPONENT client)
install(SCRIPT cmake/InstallClientHeaders.cmake COMPONENT client)

# examples/cpp is a project of its own. Nothing builds this target: it gives the lint its flags.
add_library(cpp_example OBJECT EXCLUDE_FROM_ALL examples/cpp/big_orders.cc)
target_link_libraries(cpp_example PRIVATE Livegrid::client)
target_compile_options(cpp_example PRIVATE ${LIVEGRID_WARNINGS})
