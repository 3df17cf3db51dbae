# hotwick_embed_page(target)
#
# Bundles the page, and adds to `target` the source file that defines it as two strings.
# The packages go into the build folder, so the source tree is only read.
function(hotwick_embed_page target)
  find_program(NODE_PROGRAM NAMES node nodejs REQUIRED)
  find_program(NPM_PROGRAM npm REQUIRED)
  set(web "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  set(work "${PROJECT_BINARY_DIR}/web")
  set(manifests "${web}/package.json" "${web}/package-lock.json")
  file(MAKE_DIRECTORY "${work}")

  add_custom_command(OUTPUT "${work}/packages.stamp"
    COMMAND "${CMAKE_COMMAND}" -E copy ${manifests} "${work}"
    COMMAND "${NPM_PROGRAM}" ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund
      --loglevel=error
    COMMAND "${CMAKE_COMMAND}" -E touch "${work}/packages.stamp"
    DEPENDS "${web}/package-lock.json"
    WORKING_DIRECTORY "${work}"
    COMMENT "Installing the page's packages"
    VERBATIM)

  file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS "${web}/src/*")
  add_custom_command(OUTPUT "${work}/page.cc"
    COMMAND "${NODE_PROGRAM}" "${web}/tools/bundle.js" "${work}" "${work}/page.cc"
    DEPENDS "${work}/packages.stamp" "${web}/tools/bundle.js" "${web}/tsconfig.json" ${page_sources}
    COMMENT "Bundling the page"
    VERBATIM)

  target_sources(${target} PRIVATE "${work}/page.cc")
endfunction()

if(HOTWICK_TESTS AND NOT HOTWICK_SANITIZE)
  add_executable(write_recording "${CMAKE_CURRENT_LIST_DIR}/test/fixture/write_recording.cc")
  target_compile_options(write_recording PRIVATE -O0)
  target_link_libraries(write_recording PRIVATE hotwick_host_recording)
  set_target_properties(write_recording PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/web")
endif()

if(NOT HOTWICK_SANITIZE)
  add_executable(page_recording EXCLUDE_FROM_ALL "${PROJECT_SOURCE_DIR}/bench/page_recording.cc")
  target_link_libraries(page_recording PRIVATE hotwick_host_recording)
  set_target_properties(page_recording PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/web")
endif()
