#pragma once

#include <link.h>

#include <string_view>

namespace hotwick::agent {

// musl is its own loader, and has that name.
inline bool IsMusl(const dl_phdr_info& file) {
  return file.dlpi_name != nullptr &&
         std::string_view(file.dlpi_name).find("/ld-musl-") != std::string_view::npos;
}

inline bool RunsOnMusl() {
  const auto look = [](dl_phdr_info* file, size_t, void*) { return IsMusl(*file) ? 1 : 0; };
  return dl_iterate_phdr(look, nullptr) != 0;
}

}  // namespace hotwick::agent
