# What an installation has beside the CLI and the agent. None of it is linked into either.
if(HOTWICK_SANITIZE)
  return()
endif()

hotwick_folder(USES cli EXCLUDE describe.cc launcher.cc)
add_executable(describe describe.cc)
target_link_libraries(describe PRIVATE hotwick_package)
# It runs once in a build.
target_compile_options(hotwick_package PRIVATE -O0)

set(descriptions hotwick.1 hotwick.bash _hotwick hotwick.fish)
list(TRANSFORM descriptions PREPEND "${PROJECT_BINARY_DIR}/share/")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share")
add_custom_command(OUTPUT ${descriptions}
  COMMAND describe "${PROJECT_BINARY_DIR}/share"
  DEPENDS describe
  COMMENT "Writing the manual page and the completions"
  VERBATIM)
add_custom_target(descriptions ALL DEPENDS ${descriptions})

if(HOTWICK_BUNDLE)
  set(loader_x86_64 /lib64/ld-linux-x86-64.so.2)
  set(loader_aarch64 /lib/ld-linux-aarch64.so.1)
  set(loader "${loader_${CMAKE_SYSTEM_PROCESSOR}}")
  set(HOTWICK_SYSTEM_LOADER "${loader}" PARENT_SCOPE)
  add_executable(launcher launcher.cc)
  target_compile_options(launcher PRIVATE -fno-exceptions -fPIE)
  target_compile_definitions(launcher PRIVATE HOTWICK_SYSTEM_LOADER="${loader}")
  # The same glibc as is bundled, and not a cross compiler's own.
  target_link_options(launcher PRIVATE -static-pie
    "-L${CMAKE_SYSROOT}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}")
  set_target_properties(launcher PROPERTIES OUTPUT_NAME hotwick)
endif()
