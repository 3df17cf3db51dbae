hotwick_folder(USES wire host/attach host/symbols host/recording host/heap host/probe
  host/analysis)
