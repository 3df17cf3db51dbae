hotwick_folder(IN_AGENT USES base)
