# Every build with tests knows these sources, so that they are linted. Only scripts/fuzz builds them.
add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL
  main.cc assemblies.cc class_files.cc expressions.cc heap_dump.cc heaps.cc il_rewriter.cc imports.cc
  unwinders.cc)
set(links "${PROJECT_BINARY_DIR}/include/fuzz")
foreach(folder wire unwind agent/probe agent/hotspot agent/coreclr)
  hotwick_link_headers("${links}" ${folder})
endforeach()
target_include_directories(fuzz_targets PUBLIC "${PROJECT_SOURCE_DIR}/src" "${links}" ../contract)

if(HOTWICK_FUZZ)
  # The readers alone, which build in a fraction of the time that their folders take.
  file(GLOB_RECURSE unwinders CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/unwind/*.cc")
  list(FILTER unwinders EXCLUDE REGEX "_test\\.cc$|/arm64/")
  file(GLOB heap CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/host/heap/*.cc")
  list(FILTER heap EXCLUDE REGEX "_test\\.cc$")
  file(GLOB_RECURSE rewriters CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/rewrite/*.cc")
  list(FILTER rewriters EXCLUDE REGEX "_test\\.cc$")
  file(GLOB_RECURSE imports CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/host/import/*.cc")
  list(FILTER imports EXCLUDE REGEX "(_test|/import)\\.cc$")
  set(readers
    agent/coreclr/debug_info agent/coreclr/il_calls agent/coreclr/metadata_tables
    agent/coreclr/ready_to_run base/pages
    agent/hotspot/debug_info
    agent/hotspot/code_paths agent/hotspot/x86_64/lookahead host/os/file host/os/target_root host/symbols/assembly_file
    host/symbols/metadata_streams host/symbols/portable_pdb host/symbols/portable_pdb_scopes
    agent/probe/evaluator agent/probe/members agent/probe/operators agent/probe/patterns
    agent/probe/strings agent/probe/value_writer host/os/text host/recording/event_records host/recording/label_records
    host/probe/arguments
    host/os/acting_as host/os/utf16
    host/probe/expression host/probe/lexer host/probe/value host/symbols/bundle wire/dotnet_names
    wire/java_names)
  list(TRANSFORM readers REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0.cc")
  find_package(ZLIB REQUIRED)
  add_executable(fuzz ${unwinders} ${heap} ${rewriters} ${imports} ${readers})
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz PRIVATE fuzz_targets fmt::fmt ZLIB::ZLIB)
endif()
