if(HOTWICK_SANITIZE)
  return()
endif()

add_subdirectory(libc)

# The entry points are in the runtimes' folders, and exports.map names them.
add_library(agent MODULE api_entry.cc exit_hook.cc libc/stand_ins.cc)
target_compile_options(agent PRIVATE ${HOTWICK_AGENT_FLAGS})
target_link_libraries(agent PRIVATE hotwick_agent_hotspot hotwick_agent_coreclr
  stub_libc stub_libpthread stub_libdl)

# The linker keeps the first copy of an inline function, so what is optimised for speed comes first.
foreach(folder base wire unwind agent_signal agent_probe agent_core agent_hotspot agent_coreclr)
  set(objects $<TARGET_OBJECTS:hotwick_${folder}>)
  get_target_property(cold hotwick_${folder} HOTWICK_COLD_OBJECTS)
  if(cold)
    list(APPEND later "$<FILTER:${objects},INCLUDE,${cold}>")
    set(objects "$<FILTER:${objects},EXCLUDE,${cold}>")
  endif()
  target_sources(agent PRIVATE "${objects}")
endforeach()
target_sources(agent PRIVATE ${later})

# With no default libraries, a use of libstdc++, or of what libc/imports.txt lacks, is a link error.
# `now` keeps the dynamic linker out of the signal handler, and `nodelete` keeps the handler's code
# mapped for good. By its soname, api/hotwick.h finds it wherever it was loaded from.
set(CMAKE_C_STANDARD_LIBRARIES -lgcc)
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
set_target_properties(agent PROPERTIES
  LINKER_LANGUAGE C
  OUTPUT_NAME hotwick
  SKIP_BUILD_RPATH ON
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(agent PRIVATE -nodefaultlibs
  "LINKER:-z,defs,-z,now,-z,nodelete,--as-needed,-soname,libhotwick.so"
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
