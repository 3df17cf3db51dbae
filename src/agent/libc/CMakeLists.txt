# The agent is linked against empty libraries that have the names and symbol versions of glibc 2.17,
# and never against this machine's. They serve only the link: the target's own C library is loaded.

include(${HOTWICK_ARCHITECTURE}/first_glibc.cmake)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS imports.txt)

# Defines <target> from the lines of imports.txt that are about <soname>.
function(hotwick_stub_library target soname)
  file(STRINGS imports.txt lines REGEX "^${soname} ")
  foreach(line ${lines})
    string(REPLACE " " ";" names "${line}")
    list(POP_FRONT names library version)
    if(version VERSION_LESS FIRST_GLIBC)
      set(version ${FIRST_GLIBC})
    endif()
    list(APPEND versions ${version})
    foreach(name ${names})
      if(name MATCHES "^\\*(.*)")
        set(name ${CMAKE_MATCH_1})
        string(APPEND source "void* ${name};\n")
      else()
        string(APPEND source "void ${name}(void) {}\n")
      endif()
      string(APPEND names_${version} " ${name};")
    endforeach()
  endforeach()
  list(REMOVE_DUPLICATES versions)
  foreach(version ${versions})
    string(APPEND script "GLIBC_${version} {${names_${version}} };\n")
  endforeach()

  set(stem "${CMAKE_CURRENT_BINARY_DIR}/${target}")
  file(CONFIGURE OUTPUT "${stem}.c" CONTENT "${source}")
  file(CONFIGURE OUTPUT "${stem}.map" CONTENT "${script}")
  add_library(${target} SHARED "${stem}.c")
  target_compile_options(${target} PRIVATE -fno-builtin -w)
  target_link_options(${target} PRIVATE -nostdlib "LINKER:-soname,${soname}"
    "LINKER:--version-script=${stem}.map")
  set_target_properties(${target} PROPERTIES NO_SONAME ON LINK_DEPENDS "${stem}.map")
endfunction()

hotwick_stub_library(stub_libc libc.so.6)
hotwick_stub_library(stub_libpthread libpthread.so.0)
hotwick_stub_library(stub_libdl libdl.so.2)
