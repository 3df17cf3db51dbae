hotwick_folder(USES host/analysis)
