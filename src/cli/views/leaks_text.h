#pragma once

#include <cstddef>
#include <string>

#include "cli/views/heap_view.h"
#include "cli/views/screen.h"

namespace hotwick::cli {

// "byte[] at Alloc.leak (Alloc.java:20)", in at most `columns`.
std::string FitSite(const HeapView& view, const analysis::Site& site, size_t columns);

// A clause, with the pause or the problem.
std::string DescribeWalk(const HeapView& view, const recording::HeapWalk& walk);

// The first `rows` leaks with their paths, or that there is none.
void ShowLeaks(const HeapView& view, size_t rows, Screen& screen);

// The walks, and what limits the figures for live objects.
void ShowLiveCaveats(const HeapView& view, Screen& screen);

// All that `hotwick leaks` prints.
std::string FormatLeaks(const HeapView& view, bool colour);

}  // namespace hotwick::cli
