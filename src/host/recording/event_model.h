#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "wire/event_kinds.h"

namespace hotwick::recording {

using wire::EventGroup;
using wire::EventKind;

// The parent of a root frame's node, and the stack of an event that has none.
inline constexpr uint32_t kNoStack = UINT32_MAX;

// The thread that the events of all of a process's virtual threads belong to; its tid is 0.
inline constexpr std::string_view kVirtualThreadsName = "[virtual threads]";

// wire/event_kinds.h says what the members mean.
struct TimedEvent {
  EventKind kind = EventKind::kWall;
  uint64_t time_ns = 0;  // Unix.
  uint64_t duration_ns = 0;
  uint64_t weight = 1;
  uint32_t thread = 0;                              // Its index.
  uint32_t stack = kNoStack;                        // Its index.
  std::array<uint32_t, wire::kEventTexts> texts{};  // Their indexes; 0 is the empty text.
  wire::EventNumbers numbers = wire::kNoNumbers;
  uint32_t labels = 0;  // Its index; 0 is the empty set.

  bool operator==(const TimedEvent&) const = default;
};

using EventTexts = std::array<std::string_view, wire::kEventTexts>;

}  // namespace hotwick::recording
