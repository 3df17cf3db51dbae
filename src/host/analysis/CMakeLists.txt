hotwick_folder(USES host/recording LINKS nlohmann_json::nlohmann_json)
