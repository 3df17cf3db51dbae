#include "host/probe/arguments.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "host/os/scanning.h"
#include "host/os/trim.h"
#include "host/probe/lexer.h"

namespace hotwick::probe {
namespace {

using os::Trim;
using LiteralKind = wire::Literal::Kind;

bool IsUpper(char letter) { return letter >= 'A' && letter <= 'Z'; }
// "T", "U", "T1" or "TKey"; and nothing, as in "Box<>".
bool IsParameter(std::string_view name) {
  if (name.size() <= 1) return name.empty() || IsUpper(name[0]);
  return name[0] == 'T' && (IsUpper(name[1]) || os::IsDigit(name[1])) &&
         name.find_first_of(".<*") == std::string_view::npos;
}

// How long the list of type parameters is with which `text` begins; or 0.
size_t SizeOfParameters(std::string_view text) {
  const size_t end = text.find('>');
  if (!text.starts_with('<') || end == std::string_view::npos) return 0;
  for (size_t at = 1; at <= end;) {
    const size_t next = std::min(text.find(',', at), end);
    if (!IsParameter(Trim(text.substr(at, next - at)))) return 0;
    at = next + 1;
  }
  return end + 1;
}

Status AddPattern(std::string_view pattern, wire::ProbePlan& plan) {
  if (pattern.empty()) return Fail("a name is empty");
  if (pattern.size() > wire::kMaxPatternBytes) {
    return Fail("a name has over {} bytes", wire::kMaxPatternBytes);
  }
  if (plan.pattern_count == wire::kMaxPatterns) {
    return Fail("at most {} names can be given; use a glob, as in 'Cart.*'", wire::kMaxPatterns);
  }
  plan.patterns[plan.pattern_count++].Set(pattern);
  return {};
}

// A literal of the expressions', maybe after a minus, that is all of `text`.
bool ReadNumber(std::string_view text, wire::Literal& literal) {
  const bool negative = text.starts_with('-');
  const Result<Token> token = Lexer(text, negative ? 1 : 0).Next();
  if (!token || token->spelling.size() + (negative ? 1 : 0) != text.size() || text.ends_with('s')) {
    return false;
  }
  if (token->kind == Token::Kind::kReal) {
    literal.kind = LiteralKind::kReal;
    literal.real = negative ? -token->real : token->real;
  } else if (token->kind == Token::Kind::kInteger) {
    literal.kind = LiteralKind::kInteger;
    literal.integer = static_cast<int64_t>(negative ? 0 - token->integer : token->integer);
    literal.real = static_cast<double>(literal.integer);
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::string ToPattern(std::string_view name) {
  name = Trim(name);
  name = Trim(name.substr(0, name.ends_with(')') ? name.find('(') : name.size()));
  std::string pattern;
  while (!name.empty()) {
    const bool follows_name = !pattern.empty() && pattern.back() != '.' && pattern.back() != '$';
    size_t size = follows_name ? SizeOfParameters(name) : 0;
    if (name[0] == '`') size = std::min(name.find_first_not_of("`0123456789"), name.size());
    if (size == 0) {
      size = name.starts_with("::") ? 2 : 1;
      pattern += size == 2 || name[0] == '#' || name[0] == '/' || name[0] == '+' ? '.' : name[0];
    }
    name.remove_prefix(size);
  }
  return pattern;
}

Status SetMethods(const std::vector<std::string>& names, wire::ProbePlan& plan) {
  for (const std::string& name : names) {
    if (Status added = AddPattern(ToPattern(name), plan); !added) return added;
  }
  return {};
}

Status SetField(std::string_view name, wire::ProbePlan& plan) {
  const std::string pattern = ToPattern(name);
  if (pattern.find('.') == std::string::npos || pattern.ends_with('.')) {
    return Fail("'{}' is not TYPE.FIELD, as in com.shop.Cart.total", name);
  }
  return AddPattern(pattern, plan);
}

Status SetPlace(std::string_view place, wire::ProbePlan& plan) {
  const size_t colon = place.rfind(':');
  std::string_view line = Trim(place.substr(colon + 1));
  // As .NET's stack traces have it.
  if (line.starts_with("line ")) line.remove_prefix(5);
  const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), plan.line);
  if (colon == std::string_view::npos || colon == 0 || error != std::errc() ||
      end != line.data() + line.size() || plan.line == 0) {
    return Fail("'{}' is not FILE:LINE, as in Cart.java:42", place);
  }
  std::string_view file = Trim(place.substr(0, colon));
  while (file.starts_with("./") || file.starts_with("../")) file.remove_prefix(file.find('/') + 1);
  return AddPattern(file, plan);
}

Result<wire::Literal> ParseLiteral(std::string_view text) {
  wire::Literal literal{.kind = LiteralKind::kText};
  std::string bare(text);
  if (text.size() >= 2 && (text[0] == '"' || text[0] == '\'') && text.back() == text[0]) {
    const Result<Token> token = Lexer(text, 0).Next();
    if (!token) return token.error();
    if (token->spelling == text) bare = token->text;
  } else if (text == "void" || text == "null") {
    literal.kind = text == "void" ? LiteralKind::kVoid : LiteralKind::kNull;
  } else if (text == "true" || text == "false") {
    literal.kind = LiteralKind::kBool;
    literal.integer = text == "true" ? 1 : 0;
  } else {
    ReadNumber(text, literal);
  }
  if (bare.size() > wire::kMaxLiteralBytes || bare.find('\0') != std::string::npos) {
    return Fail("it has over {} bytes, or a NUL", wire::kMaxLiteralBytes);
  }
  literal.text.Set(bare);
  return literal;
}

}  // namespace hotwick::probe
