#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "host/os/result.h"

namespace hotwick::probe {

struct Token {
  enum class Kind : uint8_t { kEnd, kName, kInteger, kReal, kText, kSymbol };

  Kind kind = Kind::kEnd;
  size_t start = 0;
  std::string_view spelling;
  uint64_t integer = 0;  // A duration is one, in nanoseconds.
  double real = 0;
  std::string text;  // Of a kText, without its quotes and escapes.

  bool Is(std::string_view word) const { return kind != Kind::kText && spelling == word; }
};

// Splits an expression into tokens.
class Lexer {
 public:
  Lexer(std::string_view source, size_t start) : source_(source), at_(start) {}

  Result<Token> Next();
  // A type's name or glob, as a kName. It has characters that are otherwise symbols.
  Result<Token> NextType();

  // "PROBLEM at column N".
  Error ErrorAt(size_t start, std::string_view problem) const;

 private:
  Token Take(Token::Kind kind, size_t start) const;
  void SkipSpaces();
  void SkipName();
  Result<Token> Number();
  Result<Token> Text();
  Status Escape(std::string& text);

  std::string_view source_;
  size_t at_;
};

}  // namespace hotwick::probe
