hotwick_folder(IN_AGENT USES agent/signal)
