#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace hotwick::os {

inline void AppendUtf8(uint32_t point, std::string& text) {
  constexpr std::array<uint32_t, 4> kLeads = {0, 0xc0, 0xe0, 0xf0};
  const int more = (point >= 0x80 ? 1 : 0) + (point >= 0x800 ? 1 : 0) + (point >= 0x10000 ? 1 : 0);
  text += static_cast<char>(kLeads.at(more) | point >> (6 * more));
  for (int left = more; left-- > 0;) text += static_cast<char>(0x80 | (point >> (6 * left) & 63));
}

}  // namespace hotwick::os
