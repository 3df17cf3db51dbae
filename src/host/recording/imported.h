#pragma once

// What a view must know of another profiler's file, so that its words are true of it.

#include <algorithm>
#include <string>
#include <string_view>

#include "host/recording/untimed.h"

namespace hotwick::recording {

// These notes of an importer also change what views say. The first is the start of one.
inline constexpr std::string_view kNotSamplesNote = "What shows as samples is ";
inline constexpr std::string_view kHoldersNote =
    "This is Go's mutex profile: its stacks are of the holders, as they let go of a lock that "
    "others waited for.";

inline bool IsImported(const Recording& recording) {
  return IsOfUntimedFormat(recording) ||
         (!recording.processes.empty() && recording.processes.front().trigger == kImportedTrigger);
}

inline bool HasImportNote(const Recording& recording, std::string_view start) {
  return IsImported(recording) &&
         std::ranges::any_of(recording.processes.front().notes,
                             [&](const std::string& note) { return note.starts_with(start); });
}

// False for a count of goroutines or the like, which has no margin and is not of the CPU.
inline bool WasSampled(const Recording& recording) {
  return !HasImportNote(recording, kNotSamplesNote);
}

// A sentence. Our `option` means nothing to another profiler.
inline std::string HowToSampleMore(const Recording& recording, std::string_view option) {
  return IsImported(recording) ? "Record longer."
                               : "Record longer, or lower " + std::string(option) + ".";
}

}  // namespace hotwick::recording
