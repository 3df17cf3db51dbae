#pragma once

#include <cstdint>
#include <optional>

namespace hotwick::agent {

// Call it before the first sample, outside a handler.
void LearnMainStack();
// None for any other thread, whose stack ends at its thread pointer.
std::optional<uintptr_t> MainStackTop(uint32_t tid);

// An address above `sp` up to which the calling thread can read its stack without a fault: the
// stack's top, or, on a stack that is not the thread's own, the end of the page of `sp`. It is `sp`
// itself when not even that page can be read.
uintptr_t ReadableStackEnd(uint32_t tid, uintptr_t sp);

// Asks the kernel, so it is slow, and true only for now.
bool IsReadable(uintptr_t address);

}  // namespace hotwick::agent
