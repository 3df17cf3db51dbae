#include "host/probe/lexer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "host/os/scanning.h"
#include "host/os/utf8.h"

namespace hotwick::probe {
namespace {

using Kind = Token::Kind;

// Longer ones come first.
constexpr auto kSymbols =
    std::to_array<std::string_view>({"&&", "||", "==", "!=", "<=", ">=", "?.", "<", ">", "!", "+",
                                     "-",  "*",  "/",  "%",  ".",  "(",  ")",  "[", "]", "}"});

bool IsInName(char letter) {
  return os::IsDigit(letter) || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z') || letter == '_' || letter == '$' ||
         static_cast<uint8_t>(letter) >= 0x80;
}

std::optional<double> NanosecondsOf(std::string_view unit) {
  if (unit == "ns") return 1;
  if (unit == "us") return 1e3;
  if (unit == "ms") return 1e6;
  if (unit == "s") return 1e9;
  return std::nullopt;
}

template <typename Number, typename... Base>
bool ParseWhole(std::string_view text, Number& number, Base... base) {
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc() && end == text.data() + text.size();
}

// Fills in the kind and the value from the spelling.
bool ParseNumber(Token& token) {
  std::string_view digits = token.spelling;
  token.kind = Kind::kInteger;
  if (digits.ends_with('L') || digits.ends_with('l')) digits.remove_suffix(1);
  if (digits.starts_with("0x") || digits.starts_with("0X")) {
    return ParseWhole(digits.substr(2), token.integer, 16);
  }
  if (std::ranges::all_of(digits, os::IsDigit)) {
    return ParseWhole(digits, token.integer) && token.integer <= uint64_t{1} << 63;
  }
  const size_t size = token.spelling.find_last_of("0123456789") + 1;
  const std::string_view suffix = token.spelling.substr(size);
  if (!ParseWhole(token.spelling.substr(0, size), token.real)) return false;
  if (const auto unit = NanosecondsOf(suffix)) {
    if (token.real * *unit >= 0x1p63) return false;
    token.integer = std::llround(token.real * *unit);
    return true;
  }
  token.kind = Kind::kReal;
  return suffix.size() <= 1 && std::string_view("fFdD").find(suffix) != std::string_view::npos;
}

}  // namespace

Error Lexer::ErrorAt(size_t start, std::string_view problem) const {
  if (start >= source_.size()) return Fail("{} at the end", problem);
  const auto begins_letter = [](char byte) { return (byte & 0xc0) != 0x80; };
  return Fail("{} at column {}", problem,
              std::ranges::count_if(source_.substr(0, start), begins_letter) + 1);
}

Token Lexer::Take(Kind kind, size_t start) const {
  return {.kind = kind, .start = start, .spelling = source_.substr(start, at_ - start)};
}

void Lexer::SkipSpaces() {
  at_ = std::min(source_.find_first_not_of(" \t\r\n", at_), source_.size());
}

void Lexer::SkipName() {
  while (at_ < source_.size() && IsInName(source_[at_])) ++at_;
}

Result<Token> Lexer::Next() {
  SkipSpaces();
  const size_t start = at_;
  if (at_ == source_.size()) return Take(Kind::kEnd, start);
  const char first = source_[at_];
  if (os::IsDigit(first)) return Number();
  if (first == '"' || first == '\'') return Text();
  SkipName();
  if (at_ > start) return Take(Kind::kName, start);
  for (const std::string_view symbol : kSymbols) {
    if (!source_.substr(at_).starts_with(symbol)) continue;
    at_ += symbol.size();
    return Take(Kind::kSymbol, start);
  }
  return ErrorAt(start, first == '=' ? "nothing can be assigned: write == for the ="
                                     : fmt::format("unexpected '{}'", first));
}

Result<Token> Lexer::NextType() {
  SkipSpaces();
  const size_t start = at_;
  for (int depth = 0; at_ < source_.size(); ++at_) {
    const char letter = source_[at_];
    if (source_.substr(at_).starts_with("[]")) {
      ++at_;
    } else if (letter == '<' || (letter == '>' && depth > 0)) {
      depth += letter == '<' ? 1 : -1;
    } else if (!IsInName(letter) &&
               std::string_view(depth > 0 ? ".*?, " : ".*?").find(letter) == std::string::npos) {
      break;
    }
  }
  if (at_ == start) return ErrorAt(start, "a type is missing");
  return Take(Kind::kName, start);
}

Result<Token> Lexer::Number() {
  const size_t start = at_;
  const auto follows = [&](std::string_view marks) {
    return at_ + 1 < source_.size() && marks.find(source_[at_]) != std::string_view::npos &&
           os::IsDigit(source_[at_ + 1]);
  };
  const auto skip_part = [&] {
    ++at_;
    SkipName();
  };
  SkipName();
  if (follows(".")) skip_part();
  const bool hex = Take(Kind::kName, start).spelling.find_first_of("xX") != std::string_view::npos;
  if (!hex && (source_[at_ - 1] == 'e' || source_[at_ - 1] == 'E') && follows("+-")) skip_part();
  Token token = Take(Kind::kInteger, start);
  if (ParseNumber(token)) return token;
  return ErrorAt(start,
                 fmt::format("'{}' is no number of 64 bits, nor a duration in ns, us, ms or s",
                             token.spelling));
}

Result<Token> Lexer::Text() {
  const size_t start = at_;
  const char quote = source_[at_++];
  std::string text;
  while (at_ < source_.size() && source_[at_] != quote) {
    if (source_[at_] != '\\') {
      text += source_[at_++];
    } else if (const Status escaped = Escape(text); !escaped) {
      return escaped.error();
    }
  }
  if (at_ == source_.size()) return ErrorAt(start, "no quote ends the string");
  ++at_;
  Token token = Take(Kind::kText, start);
  token.text = std::move(text);
  return token;
}

Status Lexer::Escape(std::string& text) {
  constexpr std::string_view kLetters = "nrt\\\"'";
  constexpr std::string_view kMeanings = "\n\r\t\\\"'";
  const std::string_view rest = source_.substr(at_ + 1);
  if (const size_t index = rest.empty() ? std::string::npos : kLetters.find(rest[0]);
      index != std::string::npos) {
    text += kMeanings[index];
    at_ += 2;
    return {};
  }
  uint32_t point = 0;
  if (!rest.starts_with('u') || rest.size() < 5 || !ParseWhole(rest.substr(1, 4), point, 16) ||
      (point >= 0xd800 && point < 0xe000)) {
    return ErrorAt(
        at_,
        R"(an escape is one of \n \r \t \\ \" \' and \uXXXX of a whole character, unlike that)");
  }
  os::AppendUtf8(point, text);
  at_ += 6;
  return {};
}

}  // namespace hotwick::probe
