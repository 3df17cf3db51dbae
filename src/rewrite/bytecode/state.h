#pragma once

#include "base/array.h"
#include "rewrite/bytecode/class_file.h"
#include "rewrite/bytecode/instruction.h"
#include "rewrite/bytecode/type.h"

namespace hotwick::bytecode {

// The types of a method's locals and stack, and what an instruction does to them. It follows the
// verifier, but checks only what keeps itself in bounds, so it needs no other class.
class State {
 public:
  explicit State(const ClassFile& file) : file_(file) {}

  // Makes room for a method. False if there is none.
  [[nodiscard]] bool Prepare(const Code& code);
  // These three are false if the code is malformed.
  [[nodiscard]] bool SetToEntry(const Member& method);
  [[nodiscard]] bool Set(Types locals, Types stack);
  [[nodiscard]] bool Execute(const Instruction& instruction);

  Types locals() const { return locals_.view(); }
  Types stack() const { return stack_.view().first(depth_); }
  // In a constructor that has yet to call super.
  bool this_is_uninitialized() const { return this_is_uninitialized_; }

 private:
  void PushSlot(const Type& type);
  void Push(const Type& type);
  // Returns the deepest of them.
  Type Pop(size_t slots);
  void Load(size_t slot, Sort sort);
  void Store(size_t slot, const Type& type);
  void Forget(size_t slot);
  void Duplicate(size_t slots, size_t below);
  void Invoke(const Instruction& instruction);
  void Initialize(const Type& object);
  void AccessField(const Instruction& instruction);
  void ExecuteOther(const Instruction& instruction);
  Type ConstantType(size_t index) const;

  const ClassFile& file_;
  Bytes code_;
  base::Array<Type> locals_{1 << 16};
  base::Array<Type> stack_{1 << 16};
  size_t depth_ = 0;
  bool this_is_uninitialized_ = false;
  bool ok_ = true;
};

}  // namespace hotwick::bytecode
