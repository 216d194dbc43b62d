# Matching, applying and encoding by themselves. It needs only the core libraries.
find_package(benchmark CONFIG REQUIRED)

livegrid_sources(sources .)
add_executable(micro_bench ${sources})
target_compile_options(micro_bench PRIVATE ${LIVEGRID_WARNINGS})
target_link_libraries(micro_bench PRIVATE livegrid_node benchmark::benchmark_main)
