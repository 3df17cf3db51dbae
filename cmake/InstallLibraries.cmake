# Run by `cmake --install`: copies the libraries that the CLI loads. It runs none of them, so it
# also serves a cross build.
cmake_policy(VERSION 3.22)

set(private "${CMAKE_INSTALL_PREFIX}/lib/hotwick")
get_filename_component(loader_name "${LOADER}" NAME)
# With those that only the system's libcurl or name service loads: the parts of two glibcs do not mix.
set(glibc libc.so.6 libm.so.6 libdl.so.2 libpthread.so.0 librt.so.1 libresolv.so.2 libutil.so.1
  libnss_compat.so.2)

function(locate name result)
  foreach(folder IN LISTS LIBRARY_FOLDERS)
    # A cross compiler has a glibc of its own, which is not the one that the licences name.
    string(FIND "${folder}" "${SYSROOT}" at)
    if(at EQUAL 0 AND EXISTS "${folder}/${name}")
      get_filename_component(path "${folder}/${name}" REALPATH)
      set(${result} "${path}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
  message(FATAL_ERROR "${name} is in none of ${LIBRARY_FOLDERS}; configure with -DHOTWICK_BUNDLE=OFF")
endfunction()

function(needs_of file result)
  execute_process(COMMAND "${CMAKE_COMMAND}" -E env LC_ALL=C "${READELF}" --dynamic "${file}"
    OUTPUT_VARIABLE section COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "Shared library: \\[[^]]+\\]" names "${section}")
  list(TRANSFORM names REPLACE ".*\\[(.*)\\]" "\\1")
  set(${result} ${names} PARENT_SCOPE)
endfunction()

needs_of("${BUILD}/bin/hotwick" wanted)
# Few systems have it, and its name changes with each major version.
string(REGEX MATCH "^[0-9]+" major "${CAPSTONE_VERSION}")
list(APPEND wanted "libcapstone.so.${major}")

set(done ${glibc} ${loader_name})
while(wanted)
  list(POP_FRONT wanted name)
  if(NOT name IN_LIST done)
    list(APPEND done "${name}")
    locate("${name}" path)
    file(INSTALL DESTINATION "${private}" TYPE FILE RENAME "${name}" FILES "${path}")
    needs_of("${path}" more)
    list(APPEND wanted ${more})
  endif()
endwhile()

# Out of the CLI's own search path: only our loader may load these.
foreach(name IN LISTS glibc)
  locate("${name}" path)
  file(INSTALL DESTINATION "${private}/glibc" TYPE FILE RENAME "${name}" FILES "${path}")
endforeach()
locate("${loader_name}" path)
file(INSTALL DESTINATION "${private}" TYPE PROGRAM RENAME hotwick-loader FILES "${path}")

# Found first under the name of Alpine's libc, it makes the loading of a library that was built for
# musl fail, where it would else put two libcs in one process.
file(INSTALL DESTINATION "${private}/glibc" TYPE FILE RENAME "libc.musl-${PROCESSOR}.so.1"
  FILES "${CMAKE_CURRENT_LIST_DIR}/not_musl.txt")
