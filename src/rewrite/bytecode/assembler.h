#pragma once

#include <array>
#include <cstdint>

#include "base/array.h"
#include "rewrite/bytecode/bridge.h"
#include "rewrite/bytecode/bytes.h"
#include "rewrite/bytecode/flow.h"
#include "rewrite/bytecode/layout.h"
#include "rewrite/bytecode/pool.h"
#include "rewrite/bytecode/type.h"

namespace hotwick::bytecode {

// A local, or with kTop no value.
struct Local {
  Type type;
  size_t slot = 0;
};

// Writes a method's new instructions, with their frames and the handlers of our own.
class Assembler {
 public:
  Assembler(Pool& pool, const Layout& layout) : pool_(pool), layout_(layout) {}

  // Our locals begin after `program_locals`. With `reuses_locals` false a released one is never
  // used again: the old verifier would load classes to merge the types that it has held.
  void Begin(size_t program_locals, bool framed, bool reuses_locals);

  uint32_t pc() const { return static_cast<uint32_t>(code_.size()); }
  Writer& code() { return code_; }
  void Op(size_t opcode) { code_.U1(opcode); }
  void OpOnClass(Opcode opcode, std::string_view name);
  // Never through the pool, which the JVM keeps and grows at each retransformation.
  void Push(uint32_t number);
  void Load(const Local& local) { Access(kIload, kIload0, local); }
  void Store(const Local& local) { Access(kIstore, kIstore0, local); }
  void Drop(const Type& type) { Op(type.slots() == 2 ? kPop2 : kPop); }
  void Return(const Type& type);
  void Call(Native native);

  // Stores the top of the stack in a new local of ours, which every frame has until it is released.
  Local Keep(const Type& type);
  size_t kept() const { return own_.size(); }
  void ReleaseFrom(size_t kept);
  void Retype(const Local& local) { own_[local.slot - program_locals_] = local.type; }

  // The program's locals may end early, and the rest are then unusable.
  void Frame(Types locals, Types stack);
  // Two frames cannot have the same pc.
  void MakeRoomForFrame();

  // A guard drops what its code throws, and needs an empty stack. All its ways lead to its end.
  enum class Catches : uint8_t { kOurErrors, kAnything };
  void BeginGuard(Catches catches);
  // At most three times in a guard, with a jump that leaves the stack empty.
  void LeaveGuardIf(Opcode jump);
  // Ends what is guarded with the instruction `last`, which is not.
  void EndGuard(Types locals, Opcode last = kGoto);
  // The same, and raises the bridge's count of missed calls when something was dropped.
  void EndCountingGuard(Types locals);

  bool ok() const { return ok_ && code_.ok() && frames_.ok(); }
  size_t max_locals() const { return max_locals_; }
  std::span<const Handler> guards() const { return guards_.view(); }
  size_t frame_count() const { return frame_count_; }
  Bytes frames() const { return frames_.view(); }

 private:
  void Access(uint8_t plain, uint8_t first_short, const Local& local);
  void PushShort(int number);
  void Catch(Types locals, Opcode last);
  void WriteTypes(Types types, bool counted);

  Pool& pool_;
  const Layout& layout_;
  Writer code_;
  Writer frames_;
  base::Array<Handler> guards_{1 << 20};
  base::Array<Type> own_{1 << 20};
  base::Array<Type> locals_{1 << 20};
  base::Array<Type> last_locals_{1 << 20};
  size_t program_locals_ = 0;
  size_t max_locals_ = 0;
  size_t frame_count_ = 0;
  uint32_t after_frame_ = 0;  // The last frame's pc, plus one.
  uint32_t guard_start_ = 0;
  std::array<uint32_t, 4> guard_exits_{};
  size_t guard_exit_count_ = 0;
  Catches catches_ = Catches::kOurErrors;
  bool framed_ = false;
  bool reuses_locals_ = true;
  bool ok_ = true;
};

}  // namespace hotwick::bytecode
