hotwick_folder(USES host/recorder host/push)
