#include "host/import/jfr_cursor.h"

#include <algorithm>

#include "wire/java_names.h"

namespace hotwick::imports::jfr {
namespace {

// In the JVM's modified UTF-8, where each half of a surrogate pair stands alone.
void AppendUnit(std::string& text, uint64_t unit) {
  if (unit >= 0x800) {
    text += static_cast<char>(0xe0 | unit >> 12);
    text += static_cast<char>(0x80 | (unit >> 6 & 0x3f));
  } else if (unit >= 0x80) {
    text += static_cast<char>(0xc0 | unit >> 6);
  }
  text += static_cast<char>(unit < 0x80 ? unit : 0x80 | (unit & 0x3f));
}

}  // namespace

uint64_t Cursor::NumberByBytes() {
  uint64_t value = 0;
  for (int shift = 0; shift < 56; shift += 7) {
    const uint8_t byte = Byte();
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  return value | uint64_t{Byte()} << 56;
}

void Cursor::SkipText() {
  switch (static_cast<TextForm>(Byte())) {
    case TextForm::kNull:
    case TextForm::kEmpty:
      return;
    case TextForm::kPooled:
      Number();
      return;
    case TextForm::kUtf8:
    case TextForm::kLatin1:
      Bytes(Count());
      return;
    case TextForm::kUtf16:
      for (size_t units = Count(); units != 0; --units) Number();
      return;
  }
  Fail();
}

std::string Cursor::Text() {
  Cursor content = *this;
  SkipText();
  const auto form = static_cast<TextForm>(content.Byte());
  if (failed_ || form < TextForm::kUtf8) return {};
  const size_t count = std::min(content.Count(), wire::kMaxNameBytes);
  std::string modified;
  if (form == TextForm::kUtf8) {
    modified = content.Bytes(count);
  } else {
    for (size_t unit = 0; unit < count; ++unit) {
      AppendUnit(modified, form == TextForm::kUtf16 ? content.Number() & 0xffff : content.Byte());
    }
  }
  if (modified.find_first_of("\xc0\xed") == std::string::npos) return modified;
  wire::JavaName text;
  wire::AppendUtf8(text, modified);
  return std::string(text.view());
}

}  // namespace hotwick::imports::jfr
