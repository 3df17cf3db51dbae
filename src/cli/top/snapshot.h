#pragma once

// One window, for a file, a pipe or a terminal's scrollback.

#include <cstddef>
#include <cstdint>
#include <string>

#include "cli/top/window.h"

namespace hotwick::cli::top {

// Both give at most `rows` methods, and as many threads.
std::string FormatSnapshot(const Summary& summary, const Query& query, size_t rows,
                           size_t columns = SIZE_MAX);
// One line.
std::string FormatSnapshotJson(const Summary& summary, size_t rows);

}  // namespace hotwick::cli::top
