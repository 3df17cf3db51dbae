hotwick_folder(IN_AGENT USES agent/core rewrite/il)
