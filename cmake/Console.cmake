# Bundles gateway/console and client/js, and defines ConsoleFiles() in livegrid_console. Run as a
# script, it writes the source that embeds the bundles.
if(CMAKE_SCRIPT_MODE_FILE)
  set(entries "")
  function(embed path type file)
    file(READ ${file} hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    set(entries "${entries}    {\"${path}\", \"${type}\", \"${escaped}\"sv},\n" PARENT_SCOPE)
  endfunction()
  embed(/ "text/html; charset=utf-8" ${SOURCE}/index.html)
  embed(/console.js "text/javascript; charset=utf-8" ${BUNDLE}/main.js)
  embed(/livegrid.js "text/javascript; charset=utf-8" ${BUNDLE}/livegrid.js)
  embed(/console.css "text/css; charset=utf-8" ${BUNDLE}/console.css)
  embed(/icon.svg image/svg+xml ${SOURCE}/icon.svg)
  file(WRITE ${BUNDLE}/files.cc
    "#include \"gateway/console/files.h\"\n"
    "std::span<const livegrid::gateway::ConsoleFile> livegrid::gateway::ConsoleFiles() {\n"
    "  using namespace std::string_view_literals;\n"
    "  static constexpr ConsoleFile kFiles[] = {\n${entries}  };\n"
    "  return kFiles;\n}\n")
  return()
endif()

find_program(ESBUILD esbuild REQUIRED)
set(console_source ${PROJECT_SOURCE_DIR}/gateway/console)
set(console_bundle ${PROJECT_BINARY_DIR}/console)
file(GLOB_RECURSE console_inputs CONFIGURE_DEPENDS
  ${console_source}/*.ts ${console_source}/*.css ${PROJECT_SOURCE_DIR}/client/js/src/*.ts)
add_custom_command(OUTPUT ${console_bundle}/files.cc
  COMMAND ${ESBUILD} main.ts console.css livegrid=data/client.ts --bundle --minify --format=esm
          --target=es2022 --log-level=warning --outdir=${console_bundle}
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${console_source} -DBUNDLE=${console_bundle}
          -P ${CMAKE_CURRENT_LIST_FILE}
  WORKING_DIRECTORY ${console_source}
  DEPENDS ${console_inputs} ${console_source}/index.html ${console_source}/icon.svg
          ${CMAKE_CURRENT_LIST_FILE}
  COMMENT "Bundling the console" VERBATIM)
add_library(livegrid_console STATIC ${console_bundle}/files.cc)
target_include_directories(livegrid_console PUBLIC ${PROJECT_SOURCE_DIR})
