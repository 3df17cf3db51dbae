#pragma once

// Reads the runtime's map from machine code to IL and to inlined methods, where it lies in memory.
// The profiling interface offers the first half too, but it starts the runtime's debugger, takes
// its locks and keeps a copy of each map for good.
//
// The format is private, so a table is believed only if it fills its stated size exactly. Decoding
// ends on any bytes.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "agent/coreclr/profiling_api.h"
#include "base/array.h"
#include "base/known_runtimes.h"
#include "unwind/memory.h"

namespace hotwick::agent::coreclr {

inline constexpr uint32_t kNoIlOffset = 0xffffffff;

struct IlPosition {
  FunctionId function = 0;
  uint32_t il_offset = kNoIlOffset;

  bool operator==(const IlPosition&) const = default;
};

// What one instruction was compiled from.
struct Origin {
  // The JIT stops at 20, but for methods that ask to be inlined.
  static constexpr size_t kMaxInlined = 64;

  uint32_t il_offset = kNoIlOffset;  // In the compiled method itself.
  bool mapped_back = false;  // The runtime has led it back from rewritten IL to the method's own.
  bool inlining_withheld = false;     // The JIT was not told to record it.
  bool too_large = false;             // A table was beyond what is read.
  uint32_t next_offset = UINT32_MAX;  // In the code: where the next statement begins.
  size_t inlined_count = 0;
  std::array<IlPosition, kMaxInlined> inlined;  // The innermost first.
};

class DebugInfoReader {
 public:
  explicit DebugInfoReader(int runtime_major) : runtime_major_(runtime_major) {}

  // If not, it reads nothing.
  bool knows_format() const { return runtime_major_ <= base::kNewestDotnet; }

  // `offset` counts from the start of the method, whose debug info is at `address`.
  Origin InCompiled(const unwind::Memory& memory, uintptr_t address, FunctionId function,
                    uint32_t offset);
  Origin InPrecompiled(const unwind::Memory& memory, uintptr_t address, uint32_t offset);

  // An entry of the map also covers whatever unmapped code follows it, such as the rest of the
  // statement that a method was inlined into. So for a call, this drops the innermost methods of
  // `origin` until one `makes_call(FunctionId)`, itself or through what was inlined into it.
  // `origin` is the last result of InCompiled.
  template <typename Test>
  void KeepOnlyCallers(Origin& origin, Test makes_call) const {
    size_t strangers = origin.inlined_count;
    if (strangers == 0 || makes_call(origin.inlined[0].function)) return;
    for (uint32_t node = 1; node < nodes_.size(); ++node) {
      const size_t level = LevelOf(node, origin.inlined_count);
      if (level < strangers && makes_call(nodes_[node].function)) strangers = level;
    }
    std::shift_left(origin.inlined.begin(), origin.inlined.begin() + origin.inlined_count,
                    static_cast<ptrdiff_t>(strangers));
    origin.inlined_count -= strangers;
  }

 private:
  static constexpr size_t kMaxTableBytes = 1 << 20;
  static constexpr size_t kMaxNodes = 1 << 16;

  // The statement whose code begins at `start`.
  struct Statement {
    uint32_t start = 0;
    uint32_t il_offset = kNoIlOffset;
    bool in_body = false;  // Not in a prolog or an epilog.
    bool mapped_back = false;
    uint32_t end = UINT32_MAX;
  };
  // An inlined call. The first node is the compiled method.
  struct Node {
    FunctionId function;
    uint32_t call_offset;  // In its parent's IL.
    uint32_t child;
    uint32_t sibling;
    uint32_t parent;
  };
  class Nibbles;

  std::span<const uint8_t> Copy(const unwind::Memory& memory, uintptr_t address, size_t size);
  std::optional<Statement> FindStatement(const unwind::Memory& memory, uintptr_t address,
                                         uint32_t offset);
  // The first place in `path_` that is `node` or lies around it; or else `depth`.
  size_t LevelOf(uint32_t node, size_t depth) const;
  bool ReadTree(Nibbles& in, uint32_t count);
  void AddInlined(std::span<const uint8_t> table, FunctionId function, uint32_t offset,
                  uint32_t statement_start, Origin& origin);

  int runtime_major_;
  bool too_large_ = false;  // In the last call of InCompiled.
  base::Array<uint8_t> bytes_{kMaxTableBytes};
  base::Array<Node> nodes_{kMaxNodes};
  std::array<uint32_t, Origin::kMaxInlined> path_{};  // The nodes of the last Origin.
};

}  // namespace hotwick::agent::coreclr
