#pragma once

#include <cstdint>
#include <optional>

#include "base/array.h"
#include "rewrite/bytecode/assembler.h"
#include "rewrite/bytecode/flow.h"
#include "rewrite/bytecode/weaver.h"

namespace hotwick::bytecode {

// A probe in the body of a method.
struct Insertion {
  enum class Kind : uint8_t { kStepLine, kLog, kRead, kWrite };

  uint32_t pc = 0;
  Kind kind = Kind::kStepLine;
  bool after = false;  // It follows the instruction.
  uint16_t line = 0;
  Place place;
  // Of kLog, in Plan::values.
  uint32_t first_value = 0;
  uint32_t value_count = 0;
};

// Asks the chooser what goes into the body of a method.
class Plan {
 public:
  Plan(const ClassFile& file, Flow& flow, Chooser& chooser)
      : file_(file), flow_(flow), chooser_(chooser) {}

  std::optional<Refusal> Make(const Member& method, const Code& code, const MethodProbes& probes);

  // In the order of the code.
  std::span<const Insertion> insertions() const { return insertions_.view(); }
  std::span<const Local> values(const Insertion& log) const {
    return values_.view().subspan(log.first_value, log.value_count);
  }

 private:
  // Of locals in one log, which keeps a guard within the reach of a short jump.
  static constexpr size_t kMaxVariables = 1024;
  static constexpr int32_t kNoLine = -1;

  bool FindLines(const Code& code);
  bool BeginsWithStore(const Instruction& instruction) const;
  void AddLine(const Instruction& instruction, bool after, bool is_statement);
  void AddLog(Insertion insertion, uint32_t pc);
  void AddField(const Instruction& instruction);
  void Add(const Insertion& insertion);
  void ListVariables(uint32_t pc);
  void ListUnnamedVariables();
  void AddVariable(Variable variable);

  const ClassFile& file_;
  Flow& flow_;
  Chooser& chooser_;
  const Member* method_ = nullptr;
  MethodProbes probes_;
  std::optional<Refusal> refusal_;
  base::Array<int32_t> lines_{1 << 16};  // The line that begins at each pc.
  // By line: whether a statement begins on it, or it has its log.
  base::Array<bool> has_place_{1 << 16};
  base::Array<Insertion> insertions_{3 << 16};
  base::Array<Local> values_{1 << 16};
  base::Array<Variable> variables_{kMaxVariables};
};

}  // namespace hotwick::bytecode
