find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
pkg_check_modules(icu REQUIRED IMPORTED_TARGET icu-uc)
pkg_check_modules(jose REQUIRED IMPORTED_TARGET jose jansson)
# Under the prefix "re2", gRPC would take it for its own search and skip that.
pkg_check_modules(regex REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zmq REQUIRED IMPORTED_TARGET libzmq)
# FindPkgConfig moves libzmq's -isystem flag to the include directories only in the run that asks
# pkg-config. Its cached answer is the same in every run, so a second one recompiles nothing.
set_target_properties(PkgConfig::zmq PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "$CACHE{zmq_INCLUDE_DIRS}"
  INTERFACE_COMPILE_OPTIONS "$CACHE{zmq_CFLAGS_OTHER}")
