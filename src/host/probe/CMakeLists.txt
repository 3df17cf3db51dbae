hotwick_folder(USES wire host/os)
