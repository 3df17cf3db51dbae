#include "host/probe/expression.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "host/probe/lexer.h"
#include "wire/probe_plan.h"

namespace hotwick::probe {
namespace {

using Kind = Token::Kind;
using wire::Op;

constexpr int kMaxNesting = 64;
constexpr size_t kMaxTextBytes = 512;

struct Operator {
  std::string_view spelling;
  Op op;
  int precedence;
};

constexpr auto kOperators = std::to_array<Operator>({
    {"||", Op::kOr, 1},
    {"&&", Op::kAnd, 2},
    {"==", Op::kEqual, 3},
    {"!=", Op::kNotEqual, 3},
    {"<", Op::kLess, 4},
    {"<=", Op::kLessOrEqual, 4},
    {">", Op::kGreater, 4},
    {">=", Op::kGreaterOrEqual, 4},
    {"is", Op::kIsType, 4},
    {"instanceof", Op::kIsType, 4},
    {"contains", Op::kContains, 4},
    {"startsWith", Op::kStartsWith, 4},
    {"endsWith", Op::kEndsWith, 4},
    {"matches", Op::kMatches, 4},
    {"+", Op::kAdd, 5},
    {"-", Op::kSubtract, 5},
    {"*", Op::kMultiply, 6},
    {"/", Op::kDivide, 6},
    {"%", Op::kRemainder, 6},
});

// What people write as calls. The agent does each itself, and calls nothing.
constexpr auto kCallsOfOne = std::to_array<Operator>({
    {"contains", Op::kContains},
    {"containsKey", Op::kContains},
    {"startsWith", Op::kStartsWith},
    {"endsWith", Op::kEndsWith},
    {"matches", Op::kMatches},
    {"equals", Op::kEqual},
    {"get", Op::kIndex},
    {"charAt", Op::kIndex},
});

template <typename Table>
const Operator* Find(const Table& table, std::string_view spelling) {
  const auto found = std::ranges::find(table, spelling, &Operator::spelling);
  return found == table.end() ? nullptr : &*found;
}

// C# spells the same names with a capital.
std::string InJavaSpelling(std::string_view name) {
  std::string lower(name);
  if (lower[0] >= 'A' && lower[0] <= 'Z') lower[0] += 'a' - 'A';
  return lower;
}

// After the first error, every token is the end and nothing is emitted.
class Parser {
 public:
  Parser(std::string_view source, size_t start, wire::Programs& programs)
      : lexer_(source, start), programs_(programs) {}

  // The expression ends at `closer`, or if that is empty at the source's end.
  Result<wire::Program> Parse(std::string_view closer) {
    const uint16_t first = programs_.step_count;
    Advance();
    Binary(1);
    if (!token_.Is(closer)) Unexpected(closer.empty() ? "an operator" : "}");
    if (error_) return *error_;
    return wire::Program{first, static_cast<uint16_t>(programs_.step_count - first)};
  }

  size_t closer_start() const { return token_.start; }

 private:
  void Stop(Error error) {
    if (!error_) error_ = std::move(error);
    token_ = {};
  }

  void Unexpected(std::string_view wanted) {
    Stop(lexer_.ErrorAt(token_.start, token_.kind == Kind::kEnd
                                          ? fmt::format("{} is missing", wanted)
                                          : fmt::format("{} is wanted in place of the {}", wanted,
                                                        token_.spelling)));
  }

  void Become(Result<Token> next) {
    if (!next) return Stop(next.error());
    if (!error_) token_ = std::move(*next);
  }

  void Advance() { Become(lexer_.Next()); }

  bool Accept(std::string_view word) {
    if (!token_.Is(word)) return false;
    Advance();
    return true;
  }

  void Expect(std::string_view word) {
    if (!Accept(word)) Unexpected(word);
  }

  void Emit(Op op, int64_t number = 0, std::string_view text = {}) {
    if (op <= Op::kVariable) ++depth_;
    if (op >= Op::kIndex && op != Op::kSkipIfFalse && op != Op::kSkipIfTrue) --depth_;
    if (programs_.step_count == wire::kMaxProgramSteps || depth_ > int{wire::kMaxProgramDepth} ||
        programs_.text_bytes + text.size() > wire::kMaxProgramTextBytes) {
      Stop(
          Fail("it is too long: a probe has at most {} steps, {} values at once and {} bytes of "
               "names and strings",
               wire::kMaxProgramSteps, wire::kMaxProgramDepth, wire::kMaxProgramTextBytes));
    }
    if (error_) return;
    programs_.steps[programs_.step_count++] = {.op = op,
                                               .text_start = programs_.text_bytes,
                                               .text_size = static_cast<uint16_t>(text.size()),
                                               .number = number};
    std::ranges::copy(text, programs_.texts.begin() + programs_.text_bytes);
    programs_.text_bytes += static_cast<uint16_t>(text.size());
  }

  void Binary(int least) {
    Unary();
    while (token_.kind != Kind::kText) {
      const Operator* found = Find(kOperators, token_.spelling);
      if (found == nullptr || found->precedence < least) return;
      if (found->op == Op::kIsType) {
        Become(lexer_.NextType());
        Emit(Op::kIsType, 0, token_.spelling);
        Advance();
        continue;
      }
      Advance();
      const bool skips = found->op == Op::kAnd || found->op == Op::kOr;
      const size_t skip = programs_.step_count;
      if (skips) Emit(found->op == Op::kAnd ? Op::kSkipIfFalse : Op::kSkipIfTrue);
      Binary(found->precedence + 1);
      Emit(found->op);
      if (skips && !error_) {
        programs_.steps[skip].number = static_cast<int64_t>(programs_.step_count - skip - 1);
      }
    }
  }

  void Unary() {
    if (++nesting_ > kMaxNesting) Stop(Fail("it is nested more than {} deep", kMaxNesting));
    if (Accept("!")) {
      Unary();
      Emit(Op::kNot);
    } else if (Accept("-")) {
      Unary();
      Emit(Op::kNegate);
    } else {
      Primary();
      Suffixes();
    }
    --nesting_;
  }

  void Primary() {
    if (Accept("(")) {
      Binary(1);
      return Expect(")");
    }
    const Token token = token_;
    if (token.kind == Kind::kInteger) {
      Emit(Op::kInteger, static_cast<int64_t>(token.integer));
    } else if (token.kind == Kind::kReal) {
      Emit(Op::kReal, std::bit_cast<int64_t>(token.real));
    } else if (token.kind == Kind::kText && token.text.size() > kMaxTextBytes) {
      Stop(lexer_.ErrorAt(token.start, fmt::format("a string has over {} bytes", kMaxTextBytes)));
    } else if (token.kind == Kind::kText) {
      Emit(Op::kText, 0, token.text);
    } else if (token.Is("null")) {
      Emit(Op::kNull);
    } else if (token.Is("true") || token.Is("false")) {
      Emit(Op::kBool, token.Is("true") ? 1 : 0);
    } else if (token.kind == Kind::kName) {
      Emit(Op::kVariable, 0, token.spelling);
    } else {
      Unexpected("a value");
    }
    Advance();
    if (token.kind == Kind::kName && token_.Is("(")) RefuseCall(token);
  }

  void Suffixes() {
    for (;;) {
      if (Accept("[")) {
        Binary(1);
        Expect("]");
        Emit(Op::kIndex);
      } else if (Accept(".") || Accept("?.")) {
        Member();
      } else {
        return;
      }
    }
  }

  void Member() {
    const Token name = token_;
    if (name.kind != Kind::kName) return Unexpected("a field's name");
    Advance();
    if (!Accept("(")) return Emit(Op::kField, 0, name.spelling);
    const std::string called = InJavaSpelling(name.spelling);
    if (const Operator* found = Find(kCallsOfOne, called)) {
      Binary(1);
      Emit(found->op);
    } else if (called == "size" || called == "length" || called == "count" || called == "isEmpty") {
      Emit(Op::kField, 0, "size");
      if (called == "isEmpty") {
        Emit(Op::kInteger);
        Emit(Op::kEqual);
      }
    } else {
      RefuseCall(name);
    }
    Expect(")");
  }

  void RefuseCall(const Token& name) {
    Stop(lexer_.ErrorAt(
        name.start,
        fmt::format("a probe never calls the program's code: read a field in place of {}()",
                    name.spelling)));
  }

  Lexer lexer_;
  wire::Programs& programs_;
  Token token_;
  std::optional<Error> error_;
  int depth_ = 0;  // Of the machine's stack.
  int nesting_ = 0;
};

}  // namespace

Result<wire::Program> CompileExpression(std::string_view source, wire::Programs& programs) {
  return Parser(source, 0, programs).Parse("");
}

Result<Template> CompileTemplate(std::string_view source, wire::Programs& programs) {
  Template compiled{.texts = {""}};
  for (size_t at = 0; at < source.size(); ++at) {
    const std::string_view pair = source.substr(at, 2);
    if (source[at] != '{' || pair == "{{") {
      compiled.texts.back() += source[at];
      if (pair == "{{" || pair == "}}") ++at;
      continue;
    }
    if (compiled.outputs.size() == wire::kMaxOutputs) {
      return Fail("it has more than {} values", wire::kMaxOutputs);
    }
    Parser parser(source, at + 1, programs);
    const Result<wire::Program> program = parser.Parse("}");
    if (!program) return program.error();
    compiled.outputs.push_back(*program);
    compiled.texts.emplace_back();
    at = parser.closer_start();
  }
  return compiled;
}

}  // namespace hotwick::probe
