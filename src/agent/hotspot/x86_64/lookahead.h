#pragma once

#include <cstdint>
#include <optional>

#include "agent/hotspot/code_paths.h"
#include "unwind/registers.h"

namespace hotwick::hotspot {

class Lookahead : public CodePaths {
 public:
  explicit Lookahead(const unwind::Memory& code) : code_(code) {}

  // `registers` may be null. Paths that jump out of `range` are given up.
  void Start(const unwind::FrameContext& frame, const unwind::Registers* registers,
             const unwind::MemoryCopy& stack, Range range);
  std::optional<Stop> Next();

  Value ValueOf(unwind::Register name) const;
  // The caller, if a return would lead there.
  Caller CallerAtTop() const;

 private:
  std::optional<Stop> Advance();
  void Execute(const Instruction& instruction);
  void ExecuteWide(const Instruction& instruction);
  Value Operand(const Instruction& instruction) const;
  void SetOperand(const Instruction& instruction, const Value& value);
  void Push(const Value& value);
  Value Pop();

  const unwind::Memory& code_;
};

}  // namespace hotwick::hotspot
