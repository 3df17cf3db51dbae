hotwick_folder(IN_AGENT USES agent/core rewrite/il)
hotwick_optimise_for_size(EXCEPT
  allocation_events async_callers callbacks code_layout code_map debug_info event_pipe
  exception_watcher heap_walk_objects heap_walk_output object_addresses runtime_gate throw_events
  walker probes/natives probes/points probes/value_reader probes/weave_suspended probes/woven_frame)
