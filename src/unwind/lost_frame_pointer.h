#pragma once

// The kernel tells a blocked thread's pc and sp, and no other register. Most walks soon pass a
// function that has saved the frame pointer; for the rest it is worked out from the code.

#include <cstdint>
#include <optional>

#include "unwind/memory.h"

namespace hotwick::unwind {

// Stands for a frame pointer that is not known. No read through it succeeds.
inline constexpr uintptr_t kLostFp = 1;

// How far a function's frame pointer lies above its stack pointer.
struct FpDistance {
  uint32_t bytes = 0;
  bool exact = false;  // Otherwise it is at least that far, as after `alloca`.
};

// At `pc`, in the function that begins at `function`. Ends on any bytes.
FpDistance MeasureFpDistance(const Memory& code, uintptr_t function, uintptr_t pc);

// The frame pointer of `function`, whose stack pointer is `sp`. Stacks are full of stale return
// addresses, so where the distance is not exact only one that follows a call of `function` counts.
std::optional<uintptr_t> FindLostFp(const Memory& code, const MemoryCopy& stack, uintptr_t function,
                                    uintptr_t sp, FpDistance distance);

// The same for a link register: the return address of `function`, which has not saved it, and whose
// caller's stack pointer is `sp`. Of several calls of it in that caller, this gives the first.
std::optional<uintptr_t> FindLostReturn(const Memory& code, const MemoryCopy& stack,
                                        uintptr_t function, uintptr_t sp);

}  // namespace hotwick::unwind
