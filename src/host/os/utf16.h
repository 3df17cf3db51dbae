#pragma once

// iconv would need glibc's modules, which small images leave out.

#include <string>
#include <string_view>

namespace hotwick::os {

bool HasUtf16Mark(std::string_view bytes);

// UTF-8 for text that begins with that byte-order mark. An odd last byte is left out.
std::string FromMarkedUtf16(std::string_view bytes);

}  // namespace hotwick::os
