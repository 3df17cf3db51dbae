find_package(ZLIB REQUIRED)
# libiberty's demangler can be stopped part-way, which the C++ library's cannot. Its licence has an
# exception that allows linking it into any program.
find_library(IBERTY_LIBRARY iberty REQUIRED)
pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET GLOBAL libdw)
# Only its header is needed here: the library is loaded when a crash is written.
pkg_check_modules(CAPSTONE REQUIRED capstone)
hotwick_folder(USES host/os unwind
  LINKS ZLIB::ZLIB PkgConfig::LIBDW ${IBERTY_LIBRARY} ${CMAKE_DL_LIBS})
