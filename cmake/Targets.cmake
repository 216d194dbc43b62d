# Every .cc file directly in the given folders, which are relative to the current one.
function(livegrid_sources result)
  list(TRANSFORM ARGN APPEND "/*.cc" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# livegrid_library(NAME FOLDERS ... LINK ...) defines livegrid_NAME.
function(livegrid_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;LINK")
  livegrid_sources(sources ${arg_FOLDERS})
  add_library(livegrid_${name} STATIC ${sources})
  target_compile_options(livegrid_${name} PRIVATE ${LIVEGRID_WARNINGS})
  target_precompile_headers(livegrid_${name} REUSE_FROM library_headers)
  target_include_directories(livegrid_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(livegrid_${name} PUBLIC ${arg_LINK})
endfunction()

# livegrid_test(NAME FOLDERS ... LINK ...) defines NAME_test, a GoogleTest program.
function(livegrid_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;LINK")
  livegrid_sources(sources ${arg_FOLDERS})
  add_executable(${name}_test ${sources})
  # Test code is not hot, and compiles in a third of the time without optimisation.
  target_compile_options(${name}_test PRIVATE ${LIVEGRID_WARNINGS} -O0)
  target_precompile_headers(${name}_test REUSE_FROM test_headers)
  target_link_libraries(${name}_test PRIVATE ${arg_LINK} livegrid_testing GTest::gmock_main)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900)
endfunction()
