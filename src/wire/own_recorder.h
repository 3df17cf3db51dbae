#pragma once

// An agent whose options name no socket starts a recorder of its own:
//
//   hotwick --for-agent OPTIONS
//
// Its stdin is the session's socket, and its stdout a pipe that it holds until its files are whole.
// The first process exits at once, so that the program has no child of ours.

#include <cstddef>

namespace hotwick::wire {

inline constexpr const char* kOwnRecorderWord = "--for-agent";
inline constexpr size_t kMaxOwnOptionsBytes = 4096;

}  // namespace hotwick::wire
