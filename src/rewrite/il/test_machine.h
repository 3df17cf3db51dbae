#pragma once

// For tests: runs the part of IL that the weavers and their tests write. Every value is a number,
// and every catch clause catches everything. It throws where the JIT would reject the code.

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "rewrite/il/test_module.h"

namespace hotwick::rewrite::il::test {

// The address of each is its place in kNativeNames, plus one.
inline const Natives kNatives = [] {
  std::array<uintptr_t, sizeof(Natives) / sizeof(uintptr_t)> addresses{};
  for (size_t i = 0; i < addresses.size(); ++i) addresses[i] = i + 1;
  return std::bit_cast<Natives>(addresses);
}();
inline constexpr std::array kNativeNames = {"instantiation", "learn",   "begin",  "finish",
                                            "begin_step",    "line",    "wanted", "report",
                                            "errand",        "suspend", "find"};

class Machine {
 public:
  using Words = std::vector<int64_t>;

  explicit Machine(const Module& module) : module_(module) {}

  // What a native or a method answers, by name. Otherwise that is 0, or the sum of its arguments.
  std::map<std::string, int64_t> answers;
  std::map<Token, int64_t> fields;  // Of every object.

  // Tells of each call, and then of the end. A report shows its occasion and its values.
  std::string Run(Bytes body, Words arguments) {
    Require(body_.Read(body), "unreadable");
    const auto locals = TypeList::Counted(module_.SignatureOf(body_.header().locals));
    locals_.assign(locals ? locals->size() : 0, 0);
    arguments_ = std::move(arguments);
    log_.clear();
    const End end = RunFrom(0, {});
    if (!end.thrown && end.stack.empty()) return log_ + "return";
    Require(end.stack.size() == 1, "values are left");
    return log_ + (end.thrown ? "throw " : "return ") + std::to_string(end.stack[0]);
  }

 private:
  struct End {
    Words stack;
    bool thrown = false;
  };

  static constexpr int64_t kFirstLocalAddress = 1 << 20;

  static void Require(bool truth, const char* complaint) {
    if (!truth) throw std::logic_error(complaint);
  }
  static bool Guards(const ClauseOf<uint32_t>& clause, uint32_t at) {
    return at >= clause.try_start && at < clause.try_end;
  }
  static Words Pop(Words& stack, size_t count) {
    Require(stack.size() >= count, "the stack is empty");
    Words top(stack.end() - static_cast<ptrdiff_t>(count), stack.end());
    stack.resize(stack.size() - count);
    return top;
  }

  void CheckPlace(const Instruction& now, const Words& stack) const {
    for (const auto& clause : body_.clauses()) {
      Require(!Guards(clause, now.offset) || (now.op != Op::kRet && !now.tail),
              "it returns in a try block");
      Require(now.offset != clause.try_start || stack.empty(),
              "a try block is entered with values");
    }
    Require(!now.tail || Op{body_.code()[now.end()]} == Op::kRet, "no return ends a tail call");
  }

  // Up to a return, or the end of a filter or a finally block.
  End RunFrom(uint32_t at, Words stack) {
    for (;;) {
      Require(stack.size() <= body_.header().max_stack, "the stack is too deep");
      Require(at < body_.code().size(), "it runs off the end");
      const Instruction& now = body_.instructions()[*body_.IndexAt(at)];
      const Op op = OperandOf(now.op) == Operand::kShortTarget ? LongFormOf(now.op) : now.op;
      CheckPlace(now, stack);
      if (op == Op::kRet || op == Op::kEndfinally || op == Op::kEndfilter) return {stack};
      if (op == Op::kThrow) {
        stack = Pop(stack, 1);
        const auto handler = Unwind(at, stack[0]);
        if (!handler) return {stack, true};
        at = *handler;
      } else if (op == Op::kLeave) {
        stack.clear();
        for (const auto& clause : body_.clauses()) {
          const bool left = Guards(clause, at) && !Guards(clause, now.operand);
          if (left && clause.kind == ClauseKind::kFinally) RunFrom(clause.handler_start, {});
        }
        at = now.operand;
      } else {
        at = Step(now, op, stack).value_or(now.end());
      }
    }
  }

  // All the filters run before any finally block.
  std::optional<uint32_t> Unwind(uint32_t at, int64_t exception) {
    const auto catcher = std::ranges::find_if(body_.clauses(), [&](const auto& clause) {
      return Guards(clause, at) && (clause.kind == ClauseKind::kCatch ||
                                    (clause.kind == ClauseKind::kFilter &&
                                     RunFrom(clause.filter, {exception}).stack != Words{0}));
    });
    for (auto clause = body_.clauses().begin(); clause != catcher; ++clause) {
      const bool cleans =
          clause->kind == ClauseKind::kFinally || clause->kind == ClauseKind::kFault;
      if (cleans && Guards(*clause, at)) RunFrom(clause->handler_start, {});
    }
    if (catcher == body_.clauses().end()) return std::nullopt;
    return catcher->handler_start;
  }

  // Gives the target of a jump.
  std::optional<uint32_t> Step(const Instruction& now, Op op, Words& stack) {
    const auto pop = [&] { return Pop(stack, 1)[0]; };
    const auto jump_if = [&](bool truth) {
      return truth ? std::optional(now.operand) : std::nullopt;
    };
    switch (op) {
      case Op::kBr:
        return now.operand;
      case Op::kBrtrue:
      case Op::kBrfalse:
        return jump_if((pop() != 0) == (op == Op::kBrtrue));
      case Op::kBeq:
      case Op::kBneUn: {
        const Words two = Pop(stack, 2);
        return jump_if((two[0] == two[1]) == (op == Op::kBeq));
      }
      case Op::kSwitch:
        if (const auto index = static_cast<uint32_t>(pop()); index < now.operand) {
          return body_.SwitchTarget(now, index);
        }
        break;
      case Op::kCall:
      case Op::kCallvirt:
      case Op::kNewobj:
      case Op::kCalli:
        Call(now, stack);
        break;
      default:
        Compute(now, stack);
    }
    return std::nullopt;
  }

  void Compute(const Instruction& now, Words& stack) {
    const auto pop = [&] { return Pop(stack, 1)[0]; };
    const auto small = static_cast<uint16_t>(now.op);
    if (small >= 0x02 && small <= 0x05) return stack.push_back(arguments_.at(small - 0x02));
    if (small >= 0x15 && small <= 0x1e) return stack.push_back(small - 0x16);
    switch (now.op) {
      case Op::kLdnull:
      case Op::kLdcI4:
      case Op::kLdtoken:
      case Op::kLdstr:
        return stack.push_back(static_cast<int32_t>(now.operand));
      case Op::kLdcI8:
        return stack.push_back(Reader(body_.code().subspan(now.offset + 1)).Fixed(4));
      case Op::kLdarg:
        return stack.push_back(arguments_.at(now.operand));
      case Op::kLdloc:
        return stack.push_back(locals_.at(now.operand));
      case Op::kLdloca:
        return stack.push_back(kFirstLocalAddress + now.operand);
      case Op::kStloc:
        locals_.at(now.operand) = pop();
        return;
      case Op::kDup:
        return stack.push_back(stack.at(stack.size() - 1));
      case Op::kInitobj:
        log_ += "clear(" + std::to_string(pop()) + ") ";
        return;
      case Op::kPop:
        pop();
        return;
      case Op::kSub:
      case Op::kOr:
      case Op::kCeq: {
        const Words two = Pop(stack, 2);
        if (now.op == Op::kCeq) return stack.push_back(two[0] == two[1] ? 1 : 0);
        return stack.push_back(now.op == Op::kSub ? two[0] - two[1] : two[0] | two[1]);
      }
      case Op::kLdfld:
      case Op::kLdsfld:
        if (now.op == Op::kLdfld) pop();
        return stack.push_back(fields[now.operand]);
      case Op::kStfld:
      case Op::kStsfld:
        fields[now.operand] = pop();
        if (now.op == Op::kStfld) pop();
        return;
      case Op::kNop:
      case Op::kLdflda:
      case Op::kConvI:
      case Op::kConvU:
      case Op::kConvU4:
      case Op::kConvU8:
        return;
      default:
        Require(false, "an unknown instruction");
    }
  }

  void Call(const Instruction& now, Words& stack) {
    const Token callee =
        TableOf(now.operand) == Table::kMethodSpec ? module_.ParentOf(now.operand) : now.operand;
    const MethodSignature signature = MethodSignature::Read(module_.SignatureOf(callee)).value();
    const bool native = now.op == Op::kCalli;
    const std::string name = native ? kNativeNames.at(Pop(stack, 1)[0] - 1) : module_[callee].name;
    const bool constructs = now.op == Op::kNewobj;
    const Words words =
        Pop(stack, signature.parameters.size() + (signature.has_this && !constructs ? 1 : 0));
    int64_t sum = 0;
    std::string shown;
    for (const int64_t word : words) {
      sum += native ? 0 : word;
      shown += (shown.empty() ? "" : ",") + std::to_string(word);
    }
    if (name == "report") shown = ShowReport(words);
    if (name != "ToIntPtr") log_ += name + "(" + shown + ") ";
    if (constructs || signature.result.element() != Element::kVoid) {
      stack.push_back(answers.contains(name) ? answers[name] : sum);
    }
  }

  // A value is its number, with "&" before it if that is a by-ref's address, and its type after it
  // if that is a token.
  std::string ShowReport(const Words& words) const {
    constexpr std::array kOccasions = {"return", "throw", "entry", "line", "read", "write"};
    constexpr size_t kFirstValue = 5;
    Require(words.size() == kFirstValue + 2 * words.at(4), "the values are miscounted");
    std::string shown = kOccasions.at(words[1]);
    for (size_t i = kFirstValue; i < words.size(); i += 2) {
      const int64_t type = words[i + 1];
      const bool simple = type < static_cast<int64_t>(kFirstClassId);
      shown += simple && type % 2 != 0 ? " &" : " ";
      shown += words[i] == 0 ? "-" : std::to_string(locals_.at(words[i] - kFirstLocalAddress));
      if (!simple) shown += ":" + module_[static_cast<Token>(type)].name;
    }
    return shown;
  }

  const Module& module_;
  MethodBody body_;
  Words arguments_;
  Words locals_;
  std::string log_;
};

}  // namespace hotwick::rewrite::il::test
