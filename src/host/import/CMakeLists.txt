find_package(ZLIB REQUIRED)
hotwick_folder(USES host/recording LINKS ZLIB::ZLIB)
