#pragma once

#include <cstddef>

#include "wire/event_kinds.h"

namespace hotwick::recording {

// These are recorded whatever -e says, and are no part of the runtime's timeline.
constexpr bool IsOfCrash(wire::EventKind kind) {
  return kind >= wire::EventKind::kCrash && kind <= wire::EventKind::kSave;
}

// Whether the slot holds a JSON object, which may be far longer than other texts.
constexpr bool IsDetails(wire::EventKind kind, size_t slot) {
  return static_cast<size_t>(kind) < wire::kEventKinds &&
         wire::ShapeOf(kind).texts.at(slot) == "details";
}

}  // namespace hotwick::recording
