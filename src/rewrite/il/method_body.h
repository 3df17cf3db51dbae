#pragma once

// A method's header, instructions and exception clauses (ECMA-335, partition II, 25.4), read from
// any bytes.

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/array.h"
#include "rewrite/il/bytes.h"
#include "rewrite/il/opcodes.h"
#include "rewrite/il/woven_body.h"

namespace hotwick::rewrite::il {

// With its prefixes, since nothing may come between them.
struct Instruction {
  uint32_t offset = 0;
  uint32_t size = 0;
  Op op = Op::kNop;
  bool tail = false;
  bool constrained = false;
  uint32_t operand = 0;  // A token, a branch's target as an offset, or a switch's count.

  uint32_t end() const { return offset + size; }
};

enum class ClauseKind : uint32_t { kCatch = 0, kFilter = 1, kFinally = 2, kFault = 4 };

// Places are offsets in a MethodBody, and labels in an Assembler.
template <typename Place>
struct ClauseOf {
  ClauseKind kind;
  Place try_start;
  Place try_end;
  Place handler_start;
  Place handler_end;
  Place filter;  // Of kFilter.
  Token caught;  // Of kCatch.
};

struct MethodHeader {
  uint16_t max_stack = 8;
  bool zeroes_locals = false;
  Token locals = 0;
};

// Once read, every branch and clause is known to point at an instruction, and the code not to run
// off its end.
class MethodBody {
 public:
  static constexpr size_t kMaxClauses = 1 << 16;

  // `bytes` may go on past the body, and outlive this.
  [[nodiscard]] bool Read(Bytes bytes);

  const MethodHeader& header() const { return header_; }
  Bytes code() const { return code_; }
  std::span<const Instruction> instructions() const { return instructions_.view(); }
  std::span<const ClauseOf<uint32_t>> clauses() const { return clauses_.view(); }

  // The end of the code counts as one more.
  std::optional<uint32_t> IndexAt(uint32_t offset) const;
  uint32_t SwitchTarget(const Instruction& instruction, uint32_t index) const;

 private:
  bool ReadInstruction(Reader& code);
  bool ReadSections(Reader sections);
  bool ReadClause(Reader& section, bool fat);
  bool Starts(uint32_t offset) const { return offset < code_.size() && IndexAt(offset); }
  bool TargetsAreSound(const Instruction& instruction) const;

  MethodHeader header_;
  Bytes code_;
  base::Array<Instruction> instructions_{kMaxCodeBytes};
  base::Array<ClauseOf<uint32_t>> clauses_{kMaxClauses};
};

// The code alone, which is cheap to find. Empty if the header is damaged.
Bytes CodeOf(Bytes body);

}  // namespace hotwick::rewrite::il
