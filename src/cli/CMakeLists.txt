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
  # Installed in lib/hotwick, it has its libraries beside it; in bin/, this path leads nowhere. Only
  # the old kind of tag also holds for what those libraries need, and outranks LD_LIBRARY_PATH.
  target_link_options(hotwick PRIVATE LINKER:--disable-new-dtags)
  set_target_properties(hotwick PROPERTIES
    INSTALL_RPATH "$ORIGIN/../hotwick"
    BUILD_WITH_INSTALL_RPATH ON
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endif()
