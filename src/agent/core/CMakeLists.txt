hotwick_folder(IN_AGENT USES agent/probe LINKS Threads::Threads ${CMAKE_DL_LIBS})
hotwick_optimise_for_size(EXCEPT
  allocation_gate blocked_threads exception_sampler heap_stream held_stacks label_session modules
  named_code_walker names native_walker process_memory ring_output sample_pump stack_memory
  stack_walker task_files wall_sampler watched_thread)
