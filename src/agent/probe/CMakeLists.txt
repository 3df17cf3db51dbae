hotwick_folder(IN_AGENT USES agent/signal)
hotwick_optimise_for_size(EXCEPT
  calls evaluator followed_calls members operators session strings ticks value_writer)
