# Only the JDK's headers are needed, and those of any version from 8 on will do.
find_program(HOTWICK_JAVAC javac HINTS "$ENV{JAVA_HOME}/bin")
get_filename_component(javac "${HOTWICK_JAVAC}" REALPATH)
get_filename_component(jdk_tools "${javac}" DIRECTORY)
find_path(HOTWICK_JDK_HEADERS jvmti.h PATHS "${jdk_tools}/../include" NO_DEFAULT_PATH
  NO_CMAKE_FIND_ROOT_PATH)
if(NOT HOTWICK_JDK_HEADERS)
  message(FATAL_ERROR "jvmti.h was not found: install a JDK (8 or later), or set JAVA_HOME to one")
endif()

hotwick_folder(IN_AGENT USES agent/core rewrite/bytecode)
target_include_directories(hotwick_agent_hotspot SYSTEM PRIVATE
  "${HOTWICK_JDK_HEADERS}" "${HOTWICK_JDK_HEADERS}/linux")
hotwick_optimise_for_size(EXCEPT
  allocation_sampler assembly_search blocked_capture call_trace_walker caller_search code_cache
  code_paths debug_info exception_watcher interpreter_map known_frames lock_events method_names
  object_handles open_throws park_binding sample_weights sites table_walker table_walker_virtual
  tlab_ledger probes/bridge_natives probes/class_shapes probes/java_inspector probes/places
  probes/probe_state probes/woven_frames)
