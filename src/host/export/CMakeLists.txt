find_package(ZLIB REQUIRED)
find_package(SQLite3 REQUIRED)
hotwick_folder(USES host/analysis LINKS ZLIB::ZLIB SQLite::SQLite3)

include("${PROJECT_SOURCE_DIR}/web/page.cmake")
hotwick_embed_page(hotwick_host_export)
