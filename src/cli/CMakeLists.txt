# Only its headers are used.
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
hotwick_folder(USES host/os host/attach host/recorder host/symbols host/import host/export
  host/daemon EXCLUDE main.cc)
target_include_directories(hotwick_cli SYSTEM PRIVATE ${TOML_INCLUDE_DIR})
target_compile_definitions(hotwick_cli PUBLIC HOTWICK_VERSION="${PROJECT_VERSION}")

if(NOT HOTWICK_SANITIZE)
  add_executable(hotwick main.cc)
  # The argument parser runs once, and takes long to optimise.
  target_compile_options(hotwick PRIVATE -O1)
  target_link_libraries(hotwick PRIVATE hotwick_cli)
  add_dependencies(hotwick agent)
  set_target_properties(hotwick PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endif()
