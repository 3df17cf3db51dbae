#pragma once

// What several formats say in the same way.

#include <array>
#include <string>
#include <string_view>

#include "host/analysis/losses.h"
#include "host/recording/recording.h"

namespace hotwick::exports {

inline std::string_view NameOf(recording::Fate fate) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"not_followed", "alive", "freed", "thinned"});
  return kNames.at(static_cast<size_t>(fate));
}

// As in "static Alloc.CACHE -> java.util.HashMap.table"; empty for null.
inline std::string SpellPath(const recording::HeapPath* path) {
  std::string text;
  if (path == nullptr) return text;
  for (const auto& step : path->steps) text.append(text.empty() ? "" : " -> ").append(step.name);
  return text;
}

// As in "java".
inline std::string ProgramOf(const recording::Process& process) {
  const std::string& program = process.command.empty() ? process.runtime : process.command[0];
  return program.substr(program.rfind('/') + 1);
}

inline std::string_view NameOrUnknown(std::string_view name) {
  return name.empty() ? recording::kUnknownFrame : name;
}

// Of native code: its instruction's, or else its function's.
inline uint64_t AddressOf(const recording::Frame& frame) {
  return frame.instruction != 0 ? frame.instruction : frame.offset;
}

// In the event's own weights.
inline analysis::Losses LossesOf(const recording::Recording& recording, analysis::Event event) {
  if (event == analysis::Event::kCpu) return analysis::CountLosses(recording);
  return analysis::IsOfHeap(event) ? analysis::CountLostBytes(recording, event)
                                   : analysis::CountLostEvents(recording, event);
}

}  // namespace hotwick::exports
