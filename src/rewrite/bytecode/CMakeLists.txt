hotwick_folder(IN_AGENT USES base)
hotwick_optimise_for_size()
