#pragma once

// The objects of docs/memory.md. No list of sites or types is longer than `row_limit`.

#include <cstddef>
#include <string>

#include "cli/views/heap_view.h"

namespace hotwick::cli {

// The count of times that the view's analysis should have.
inline constexpr size_t kJsonTimes = 20;

// The members of SpellOrigin, and "processes".
std::string SpellHeapOrigin(const recording::Recording& recording);

std::string SpellAllocations(const HeapView& view, size_t row_limit);
std::string SpellLiveObjects(const HeapView& view, size_t row_limit);

// The line of `leaks --json`.
std::string FormatLeaksJson(const HeapView& view);

}  // namespace hotwick::cli
