#pragma once

// The search of machine code behind RuleFromCode.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "unwind/context.h"
#include "unwind/memory.h"
#include "unwind/registers.h"
#include "unwind/rule.h"

namespace hotwick::unwind {

// Each architecture defines these two.
std::optional<Rule> FindReturn(const Memory& code, ProgramCounter pc);
// A thread begins in `exit(main())` or `pthread_exit(body())`, where the inner call is indirect.
bool PassesResultOn(const Memory& code, uintptr_t address);

inline constexpr int64_t kLargestFrame = 1 << 20;

// An address on the stack, from the value that a register had when the search began.
struct Place {
  std::optional<Register> base;
  int64_t offset = 0;

  bool known() const { return base.has_value(); }
  Place Plus(int64_t bytes) const { return {base, offset + bytes}; }
  bool Is(const Place& other) const {
    return known() && base == other.base && offset == other.offset;
  }
};

// Tries the ways through some code, the nearest first. A Path has a `pc` and an `sp`.
template <typename Path>
class PathSearch {
 public:
  // follow(code, path, search) runs to the end of a block, and queues those that can come next.
  template <typename Follow>
  std::optional<Rule> From(const Memory& code, const Path& first, Follow follow) {
    Queue(first);
    for (size_t next = 0; next < count_; ++next) {
      if (const auto rule = follow(code, paths_[next], *this)) return rule;
    }
    return std::nullopt;
  }

  void Queue(const Path& path) {
    const auto same = [&](const Path& other) {
      return other.pc == path.pc && other.sp.offset == path.sp.offset;
    };
    if (count_ < paths_.size() && std::none_of(paths_.begin(), paths_.begin() + count_, same)) {
      paths_[count_++] = path;
    }
  }

  // False once too many instructions have been run.
  bool Step() { return ++steps_ <= 4096; }

 private:
  std::array<Path, 256> paths_;
  size_t count_ = 0;
  size_t steps_ = 0;
};

}  // namespace hotwick::unwind
