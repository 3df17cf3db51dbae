#pragma once

#include <optional>

#include "base/array.h"
#include "rewrite/bytecode/assembler.h"
#include "rewrite/bytecode/flow.h"
#include "rewrite/bytecode/layout.h"
#include "rewrite/bytecode/plan.h"
#include "rewrite/bytecode/pool.h"
#include "rewrite/bytecode/probe_code.h"
#include "rewrite/bytecode/weaver.h"

namespace hotwick::bytecode {

// Makes the new Code attribute of one method after another. The new code is the entry's probe, the
// old instructions with the probes among them, one exit for all returns, and one for exceptions.
class MethodWeaver {
 public:
  MethodWeaver(const ClassFile& file, Chooser& chooser, Pool& pool)
      : file_(file), pool_(pool), flow_(file), plan_(file, flow_, chooser) {}

  std::optional<Refusal> Weave(const Member& method, const MethodProbes& probes);

  // Empty if the chooser found no place for a probe.
  Bytes attribute() const { return attribute_.view(); }
  bool outgrew_jit() const;

 private:
  // Which exit an exception takes from a stretch of the new code.
  enum class Exit : uint8_t { kNone, kUsual, kBeforeSuper };
  struct Stretch {
    uint32_t start;
    uint32_t end;
    Exit exit;
  };

  std::optional<Refusal> WriteUntilSettled();
  void WriteCode();
  void Before(const Instruction& instruction);
  void After(const Instruction& instruction);
  void Insert(const Instruction& instruction, bool after);
  void WatchRead(const Instruction& instruction, const Insertion& insertion);
  void Copy(const Instruction& instruction);
  void CopySwitch(const Instruction& instruction);
  void Jump(const Instruction& from, uint8_t opcode, size_t target);
  void ReturnThroughExit(const Instruction& instruction);
  void TakeExit(Exit exit);
  void WriteExits();
  std::optional<Refusal> WriteAttribute();
  void WriteHandler(const Handler& handler);

  const ClassFile& file_;
  Pool& pool_;
  Flow flow_;
  Plan plan_;
  Layout layout_;
  Assembler out_{pool_, layout_};
  ProbeCode probe_code_{out_};
  const Member* method_ = nullptr;
  Code code_;
  MethodProbes probes_;
  std::span<const Insertion> insertions_;  // Those yet to be written.
  base::Array<Stretch> stretches_{1 << 17};
  base::Array<Handler> exit_handlers_{1 << 17};
  base::Array<Type> stack_{1 << 17};
  Type read_owner_;
  Writer attribute_;
  bool returns_ = false;
  bool ok_ = true;
};

}  // namespace hotwick::bytecode
