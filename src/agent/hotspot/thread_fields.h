#pragma once

// Offsets in a JavaThread that the JVM does not export, read from code that it has generated.

#include <cstdint>
#include <optional>
#include <string_view>

#include "unwind/memory.h"

namespace hotwick::hotspot {

// The pointer to the innermost mounted continuation's entry frame.
std::optional<uintptr_t> ContinuationEntryField(const unwind::Memory& code,
                                                uintptr_t return_barrier);

// The word whose lowest bit asks the thread to stop at a safepoint.
std::optional<uintptr_t> PollFieldIn(std::string_view interpreter);

}  // namespace hotwick::hotspot
