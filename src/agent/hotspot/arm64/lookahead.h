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

  Value ValueOf(unwind::Register name) const { return reg(static_cast<uint8_t>(name)); }
  // The caller, if a return would lead there.
  Caller CallerAtTop() const { return Returning(reg(kLr)); }

 private:
  std::optional<Stop> Advance();
  bool IsFarJump(uintptr_t jump, uint8_t through) const;
  Value ResultOf(const Instruction& instruction) const;
  void Transfer(const Instruction& instruction);

  const unwind::Memory& code_;
};

}  // namespace hotwick::hotspot
