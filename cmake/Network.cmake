# Everything that needs gRPC.
find_package(Protobuf MODULE REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_path(GRPC_PROTO_DIR grpc/health/v1/health.proto
  PATHS /usr/share/grpc-proto /usr/local/share/grpc-proto REQUIRED)

set(generated_dir ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated_dir})
# They depend on none of our libraries, so the lint can have their headers without a build.
foreach(target IN ITEMS livegrid_proto livegrid_etcd_proto)
  add_library(${target} STATIC)
  target_include_directories(${target} SYSTEM PUBLIC ${generated_dir})
  target_link_libraries(${target} PUBLIC gRPC::grpc++ protobuf::libprotobuf)
endforeach()

# Adds ROOT/NAME.proto to livegrid_proto or another TARGET, with its stubs if it has a SERVICE.
function(livegrid_protocol root name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "SERVICE" "TARGET" "")
  if(NOT arg_TARGET)
    set(arg_TARGET livegrid_proto)
  endif()
  set(outputs ${generated_dir}/${name}.pb.cc ${generated_dir}/${name}.pb.h)
  set(options --cpp_out=${generated_dir})
  if(arg_SERVICE)
    list(APPEND outputs ${generated_dir}/${name}.grpc.pb.cc ${generated_dir}/${name}.grpc.pb.h)
    list(APPEND options --grpc_out=${generated_dir}
         --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
  endif()
  add_custom_command(OUTPUT ${outputs}
    COMMAND protobuf::protoc -I ${root} ${options} ${root}/${name}.proto
    DEPENDS ${root}/${name}.proto
    COMMENT "Generating code for ${name}.proto" VERBATIM)
  target_sources(${arg_TARGET} PRIVATE ${outputs})
endfunction()

livegrid_protocol(${PROJECT_SOURCE_DIR}/proto livegrid/v1/types)
livegrid_protocol(${PROJECT_SOURCE_DIR}/proto livegrid/v1/simple)
livegrid_protocol(${PROJECT_SOURCE_DIR}/proto livegrid/v1/fast)
livegrid_protocol(${PROJECT_SOURCE_DIR}/proto livegrid/v1/admin)
livegrid_protocol(${PROJECT_SOURCE_DIR}/proto livegrid/v1/archive)
livegrid_protocol(${PROJECT_SOURCE_DIR}/proto livegrid/v1/grid SERVICE)
livegrid_protocol(${PROJECT_SOURCE_DIR}/proto livegrid/internal/v1/link)
livegrid_protocol(${GRPC_PROTO_DIR} grpc/health/v1/health SERVICE)

# Whole, because only reflection uses a service's descriptor, and it finds it by name.
livegrid_library(wire FOLDERS common/wire
  LINK livegrid_tls "$<LINK_LIBRARY:WHOLE_ARCHIVE,livegrid_proto>")
livegrid_library(etcd FOLDERS common/wire/etcd LINK livegrid_wire livegrid_etcd_proto)
livegrid_protocol(${PROJECT_SOURCE_DIR} common/wire/etcd/etcd TARGET livegrid_etcd_proto)
livegrid_library(gateway_adapters FOLDERS gateway/adapters/grpc
  LINK livegrid_wire gRPC::grpc++_reflection livegrid_gateway)
livegrid_library(client_adapters FOLDERS client/cpp/adapters LINK livegrid_client livegrid_wire)
include(cmake/Client.cmake)
