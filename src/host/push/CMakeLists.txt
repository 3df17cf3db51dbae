# Only their headers are needed here: libcurl is loaded when the first request is made.
pkg_check_modules(CURL REQUIRED libcurl)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
hotwick_folder(USES host/store host/export LINKS ${CMAKE_DL_LIBS})

add_executable(fleet_replay EXCLUDE_FROM_ALL "${PROJECT_SOURCE_DIR}/bench/fleet_replay.cc")
target_link_libraries(fleet_replay PRIVATE hotwick_host_push)
set_target_properties(fleet_replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
