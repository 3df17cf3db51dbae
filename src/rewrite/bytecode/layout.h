#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/array.h"

namespace hotwick::bytecode {

// Where each old pc, and the end of the old code, lies in the new code. A method is written again
// and again, each time with what the last found, until nothing moves.
class Layout {
 public:
  struct Spot {
    // Where the instruction before it ends. Ranges of handlers begin and end here, so that what is
    // added after a store has the handlers which expect the stored type.
    uint32_t boundary = 0;
    uint32_t label = 0;        // Where jumps to it go: before what is added for it.
    uint32_t instruction = 0;  // The instruction itself.
    bool far = false;          // It is a jump that 16 bits do not carry.
  };

  [[nodiscard]] bool Reset(size_t code_size) {
    if (!spots_.Resize(code_size + 1)) return false;
    std::fill(spots_.begin(), spots_.end(), Spot{});
    return true;
  }

  const Spot& operator[](size_t pc) const { return spots_[std::min(pc, spots_.size() - 1)]; }
  // For lines and variables: those that began at the entry also cover what is added there.
  uint32_t ScopeAt(size_t pc) const { return pc == 0 ? 0 : (*this)[pc].label; }

  template <typename T>
  void Set(size_t pc, T Spot::*member, T value) {
    moved_ = moved_ || spots_[pc].*member != value;
    spots_[pc].*member = value;
  }
  bool TakeMoved() { return std::exchange(moved_, false); }

 private:
  base::Array<Spot> spots_{1 << 16};
  bool moved_ = false;
};

}  // namespace hotwick::bytecode
