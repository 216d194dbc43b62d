# What `./dev bench` runs besides the program. It is built with the tests, so that it cannot rot.
find_library(HIREDIS_LIBRARY hiredis REQUIRED)
find_library(NATS_LIBRARY nats REQUIRED)

livegrid_sources(sources .)
add_executable(peer_bench ${sources})
target_compile_options(peer_bench PRIVATE ${LIVEGRID_WARNINGS})
target_precompile_headers(peer_bench REUSE_FROM library_headers)
target_link_libraries(peer_bench PRIVATE livegrid_cli ${HIREDIS_LIBRARY} ${NATS_LIBRARY})

add_subdirectory(micro)
