#pragma once

// Generated code has no unwind tables. But the code that is still to run must find the caller too,
// so following it, with an eye on nothing but the stack, shows where the caller is. Each
// architecture's Lookahead adds what its instructions do.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "arch/agent/hotspot/machine.h"
#include "unwind/context.h"
#include "unwind/memory.h"
#include "unwind/rule.h"

namespace hotwick::hotspot {

// A word, and how it came about.
struct Value {
  enum class Origin : uint8_t {
    kUnknown,
    kOther,
    kConstant,  // The code itself gives it.
    kSp,        // The starting sp plus a constant.
    kFp,
    kSlotOfSp,  // What the stack held at such an address, which is in `slot`.
    kSlotOfFp,
    kLink,  // What the link register held at the start.
  };

  uintptr_t number = 0;
  uintptr_t slot = 0;
  Origin origin = Origin::kUnknown;

  bool known() const { return origin != Origin::kUnknown; }
  Value Plus(intptr_t offset) const;
  Value And(intptr_t mask) const {
    return known() ? Value{number & mask, 0, Origin::kOther} : Value{};
  }
};

// A guess at the calling frame.
struct Caller {
  Value pc, sp, fp;

  std::optional<unwind::FrameContext> frame() const;
  // The rule that leads here from `start`, if it is the same for every sample at that pc.
  std::optional<unwind::Rule> RuleFrom(const unwind::FrameContext& start) const;
};

class CodePaths {
 public:
  enum class Stop : uint8_t {
    kReturn,
    kCall,  // pc() is its return address. The path goes on afterwards.
    kIndirectJump,
    kEnd,  // The path has run into the end of the range.
  };
  struct Range {
    uintptr_t start, end;
  };

  // The state at the last stop.
  uintptr_t pc() const { return path_.pc; }
  Value reg(uint8_t number) const { return path_.registers[number]; }
  Value jump_target() const { return jump_target_; }
  Value Load(const Value& address) const;

  // The caller, if the frame is gone and `pc` is its return address.
  Caller Returning(const Value& pc) const { return {pc, reg(kSpNumber), reg(kFpNumber)}; }
  // The caller, if a frame of that size is complete, with the caller's fp below its return address.
  Caller CallerAbove(size_t frame_bytes) const { return CallerAt(reg(kSpNumber), frame_bytes); }
  // The caller, if fp points to those two.
  Caller CallerByFp() const { return CallerAt(reg(kFpNumber), 2 * sizeof(uintptr_t)); }

 protected:
  // No register is known but sp and fp.
  void Begin(const unwind::FrameContext& frame, const unwind::MemoryCopy& stack, Range range);

  // Runs to the next stop on any path. None when all are done, or too much has been run.
  // `advance` runs the instruction at pc(), which is in the range.
  template <typename Advance>
  std::optional<Stop> Follow(Advance advance) {
    for (; budget_ > 0; --budget_) {
      if (path_ended_ && !TakeFork()) break;
      if (path_.pc < range_.start || path_.pc > range_.end) {
        GiveUpPath();
      } else if (const auto stop = path_.pc == range_.end ? Stop::kEnd : advance()) {
        --budget_;
        path_ended_ = stop != Stop::kCall;
        return stop;
      }
    }
    return std::nullopt;
  }

  void GiveUpPath() { path_ended_ = true; }
  void Pass(uintptr_t bytes) { path_.pc += bytes; }
  void Set(uint8_t number, const Value& value) {
    if (number != kNoRegister) path_.registers[number] = value;
  }
  void Save(const Value& address, const Value& value);
  // Of the jump that has just been passed.
  void Jump(uintptr_t target, bool always);
  Stop JumpIndirectly(const Value& target) {
    jump_target_ = target;
    return Stop::kIndirectJump;
  }

 private:
  struct Path {
    uintptr_t pc = 0;
    size_t store_count = 0;
    std::array<Value, kNoRegister + 1> registers;  // The last is never known.
  };
  struct Store {
    uintptr_t address;
    Value value;
  };

  bool TakeFork();
  Caller CallerAt(const Value& base, size_t frame_bytes) const;

  const unwind::MemoryCopy* stack_ = nullptr;
  Range range_{};
  size_t budget_ = 0;
  Path path_;
  bool path_ended_ = true;
  Value jump_target_;
  // Paths share the first stores, as a later one always forks from the current one.
  std::array<Store, 96> stores_;
  std::array<Path, 24> forks_;
  size_t fork_count_ = 0;
  std::array<uintptr_t, 160> jumps_taken_;
  size_t jump_count_ = 0;
};

}  // namespace hotwick::hotspot
