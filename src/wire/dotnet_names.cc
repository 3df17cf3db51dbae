#include "wire/dotnet_names.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

namespace hotwick::wire::dotnet {
namespace {

using base::Head;
using base::Tail;

constexpr size_t kAbsent = std::string_view::npos;

void AppendCodePoint(char32_t point, Name& out) {
  constexpr std::array<uint8_t, 4> kLeads = {0x00, 0xc0, 0xe0, 0xf0};
  int following = 0;
  for (const char32_t limit : {0x80, 0x800, 0x10000}) following += point >= limit ? 1 : 0;
  out.Append(static_cast<char>(kLeads[following] | (point >> (6 * following))));
  while (following-- > 0) out.Append(static_cast<char>(0x80 | ((point >> (6 * following)) & 63)));
}

std::string_view WithoutArity(std::string_view name) {
  const size_t mark = name.find_last_not_of("0123456789");
  return mark != kAbsent && mark + 1 < name.size() && name[mark] == '`' ? Head(name, mark) : name;
}

// "<origin>suffix", where `origin` is the member that the code was written in.
struct MadeName {
  std::string_view origin;
  std::string_view suffix;
};

std::optional<MadeName> SplitMadeName(std::string_view name) {
  if (!name.starts_with('<')) return std::nullopt;
  int depth = 0;
  for (size_t i = 0; i < name.size(); ++i) {
    if (name[i] == '<') ++depth;
    if (name[i] != '>' || --depth > 0) continue;
    const std::string_view suffix = Tail(name, i + 1);
    const bool known = suffix == "$" || suffix == "d" || suffix.starts_with("d__") ||
                       suffix.starts_with("b__") || suffix.starts_with("g__");
    if (i == 1 || !known) break;
    return MadeName{Tail(Head(name, i), 1), suffix};
  }
  return std::nullopt;
}

// The numbers that place the origin in its class are left out: they change with every edit.
void AppendSuffix(std::string_view suffix, Name& out) {
  if (suffix.starts_with('b')) {
    out.Append(".lambda_").Append(Tail(suffix, suffix.rfind('_') + 1));
  } else if (suffix.starts_with('g')) {
    out.Append('.').Append(Tail(Head(suffix, suffix.find('|')), 3));
  }
}

}  // namespace

void AppendUtf16(std::u16string_view text, Name& out) {
  constexpr char32_t kHigh = 0xd800;
  constexpr char32_t kLow = 0xdc00;
  constexpr char32_t kHalfSize = 0x400;
  for (size_t i = 0; i < text.size() && text[i] != 0; ++i) {
    char32_t point = text[i];
    if (point - kHigh < kHalfSize && i + 1 < text.size() && text[i + 1] - kLow < kHalfSize) {
      point = 0x10000 + (point - kHigh) * kHalfSize + (text[++i] - kLow);
    } else if (point - kHigh < 2 * kHalfSize) {
      point = 0xfffd;
    }
    AppendCodePoint(point, out);
  }
}

std::string_view KeywordFor(std::string_view type) {
  constexpr std::string_view kSystem = "System.";
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 17> kKeywords = {
      {{"Boolean", "bool"},
       {"Byte", "byte"},
       {"SByte", "sbyte"},
       {"Char", "char"},
       {"Int16", "short"},
       {"UInt16", "ushort"},
       {"Int32", "int"},
       {"UInt32", "uint"},
       {"Int64", "long"},
       {"UInt64", "ulong"},
       {"IntPtr", "nint"},
       {"UIntPtr", "nuint"},
       {"Single", "float"},
       {"Double", "double"},
       {"Decimal", "decimal"},
       {"String", "string"},
       {"Object", "object"}}};
  if (!type.starts_with(kSystem)) return {};
  for (const auto& [name, keyword] : kKeywords) {
    if (name == Tail(type, kSystem.size())) return keyword;
  }
  return {};
}

bool IsClosureClass(std::string_view type) { return type == "<>c" || type.starts_with("<>c__"); }

void AppendSourceName(std::string_view name, Name& out) {
  // An async lambda in a top-level program is three deep.
  std::array<std::string_view, 8> suffixes;
  size_t count = 0;
  name = WithoutArity(name);
  while (count < suffixes.size()) {
    const auto made = SplitMadeName(name);
    if (!made) break;
    suffixes[count++] = made->suffix;
    name = made->origin;
  }
  // A class's name cannot hold the dots of an explicit interface method, so it has dashes.
  for (const char letter : name) out.Append(count > 0 && letter == '-' ? '.' : letter);
  while (count > 0) AppendSuffix(suffixes[--count], out);
}

void AppendSourceType(std::string_view type, Name& out) {
  while (!type.empty()) {
    const std::string_view word = Head(type, type.find_first_of("+[],"));
    size_t used = std::max<size_t>(word.size(), 1);
    if (!word.empty()) {
      const std::string_view keyword = KeywordFor(word);
      AppendSourceName(keyword.empty() ? word : keyword, out);
    } else if (type.starts_with("[]") || type.starts_with("[,")) {
      used = std::min(type.find(']'), type.size()) + 1;
      out.Append(Head(type, used));
    } else {
      out.Append(type[0] == '+' ? "." : type[0] == '[' ? "<" : type[0] == ']' ? ">" : ", ");
    }
    type = Tail(type, used);
  }
}

void AppendSourceFieldName(std::string_view name, Name& out) {
  // "<>7__wrap1", "<>u__1" and the like have no name in the source, and stay as they are.
  const size_t end = name.rfind('>');
  if (name == "<>4__this") {
    out.Append("this");
  } else if (name.starts_with("<>8__") || name.starts_with("CS$<>8__")) {
    out.Append("closure");
  } else if (name.starts_with("<>9__")) {
    out.Append("lambda_").Append(Tail(name, name.rfind('_') + 1));
  } else if (name.starts_with("<>3__")) {
    out.Append(Tail(name, 5));
  } else if (name.starts_with('<') && end != kAbsent && end > 1) {
    out.Append(Tail(Head(name, end), 1));
  } else {
    out.Append(name);
  }
}

void AppendWithPlainClosure(std::string_view type, Name& out) {
  constexpr std::string_view kMark = ".<>c";
  const size_t start = type.find(kMark);
  out.Append(Head(type, start));
  if (start == kAbsent) return;
  out.Append(".closure").Append(Tail(type, type.find_first_of("<>,.[", start + kMark.size())));
}

}  // namespace hotwick::wire::dotnet
