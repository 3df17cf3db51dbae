hotwick_folder(USES host/recording)
