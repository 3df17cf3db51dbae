# What `cmake --install` writes. docs/install.md has the layout.

install(TARGETS hotwick DESTINATION lib/hotwick)
install(TARGETS agent DESTINATION lib)

set(described "${PROJECT_BINARY_DIR}/share")
install(FILES "${described}/hotwick.1" DESTINATION share/man/man1)
install(FILES "${described}/hotwick.bash" DESTINATION share/bash-completion/completions
  RENAME hotwick)
install(FILES "${described}/_hotwick" DESTINATION share/zsh/site-functions)
install(FILES "${described}/hotwick.fish" DESTINATION share/fish/vendor_completions.d)

install(FILES api/hotwick.h DESTINATION include)
install(DIRECTORY api deploy DESTINATION share/hotwick)
install(FILES README.md LICENSE DESTINATION share/doc/hotwick)
install(DIRECTORY docs DESTINATION share/doc/hotwick)

function(hotwick_install_link path target)
  set(link "${PROJECT_BINARY_DIR}/links/${path}")
  get_filename_component(folder "${path}" DIRECTORY)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/links/${folder}")
  file(CREATE_LINK "${target}" "${link}" SYMBOLIC)
  install(FILES "${link}" DESTINATION "${folder}")
endfunction()

# The manual links to these.
hotwick_install_link(share/doc/hotwick/api ../../hotwick/api)
hotwick_install_link(share/doc/hotwick/deploy ../../hotwick/deploy)

install(CODE "
  set(BUILD \"${PROJECT_BINARY_DIR}\")
  set(SYSROOT \"${CMAKE_SYSROOT}\")
  set(READELF \"${CMAKE_READELF}\")
  set(LIBRARY_FOLDERS \"${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES}\")
  set(LOADER \"${HOTWICK_SYSTEM_LOADER}\")
  set(PROCESSOR \"${CMAKE_SYSTEM_PROCESSOR}\")
  set(CAPSTONE_VERSION \"${CAPSTONE_VERSION}\")")
install(SCRIPT cmake/InstallLicences.cmake)

if(HOTWICK_BUNDLE)
  install(TARGETS launcher DESTINATION bin)
  # It holds glibc, whose licence asks that a user can link it anew.
  install(FILES src/package/launcher.cc DESTINATION share/doc/hotwick/licenses)
  install(SCRIPT cmake/InstallLibraries.cmake)
else()
  hotwick_install_link(bin/hotwick ../lib/hotwick/hotwick)
endif()
