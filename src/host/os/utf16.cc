#include "host/os/utf16.h"

#include <cstdint>

#include "host/os/utf8.h"

namespace hotwick::os {

bool HasUtf16Mark(std::string_view bytes) {
  return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
}

std::string FromMarkedUtf16(std::string_view bytes) {
  const bool is_big = bytes.starts_with("\xfe\xff");
  const auto unit = [&](size_t at) -> uint32_t {
    if (at + 1 >= bytes.size()) return 0;
    return static_cast<uint8_t>(bytes[at + (is_big ? 0 : 1)]) << 8 |
           static_cast<uint8_t>(bytes[at + (is_big ? 1 : 0)]);
  };
  std::string text;
  for (size_t at = 2; at + 1 < bytes.size(); at += 2) {
    uint32_t point = unit(at);
    if ((point & 0xfc00) == 0xd800 && (unit(at + 2) & 0xfc00) == 0xdc00) {
      at += 2;
      point = 0x10000 + ((point & 0x3ff) << 10 | (unit(at) & 0x3ff));
    }
    AppendUtf8(point, text);
  }
  return text;
}

}  // namespace hotwick::os
