#pragma once

#include <cstdint>

#include "base/array.h"
#include "rewrite/il/method_body.h"
#include "rewrite/il/woven_body.h"

namespace hotwick::rewrite::il {

enum class Label : uint32_t {};

// Writes a new body, from an old one's instructions and others. Every header, branch and clause
// has its long form, so no offset depends on a later one. Running out of room shows in Finish.
class Assembler {
 public:
  Assembler(const MethodBody& original, WovenBody& out);

  Label NewLabel();
  void Place(Label label);
  Label Here();

  void Emit(Op op);
  // With an operand that is no target.
  void Emit(Op op, uint64_t operand);
  void Branch(Op op, Label target);
  void Int(uint32_t value) { Emit(Op::kLdcI4, value); }
  // After those of the original, and after any that it encloses.
  void AddClause(const ClauseOf<Label>& clause);

  // What follows, up to the next of these, stands for an instruction of the original: in branches,
  // clauses and the map. Each is to be begun once, in order.
  void Begin(const Instruction& instruction);
  void Copy(const Instruction& instruction);
  void EndOriginal();

  [[nodiscard]] bool Finish(const MethodHeader& header);

 private:
  static constexpr uint32_t kUnplaced = UINT32_MAX;

  // Four bytes at `at` are to hold the distance from `origin` to the target.
  struct Fixup {
    uint32_t at;
    uint32_t origin;
    Label target;
  };

  uint32_t size() const;
  Label LabelAt(uint32_t original_offset) const;
  uint32_t OffsetOf(Label label);
  void Put(uint64_t value, size_t bytes);
  void PutTarget(Label target, uint32_t origin);
  void PutClauses();
  void Patch(size_t at, uint32_t value, size_t bytes);

  const MethodBody& original_;
  WovenBody& out_;
  base::Array<uint32_t> labels_{2 * kMaxCodeBytes};  // First those of the original instructions.
  base::Array<Fixup> fixups_{kMaxCodeBytes};
  base::Array<ClauseOf<Label>> clauses_{MethodBody::kMaxClauses};
  bool sound_ = true;
};

}  // namespace hotwick::rewrite::il
