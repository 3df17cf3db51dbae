#pragma once

#include "wire/event_kinds.h"

namespace hotwick::recording {

// Among a file's groups, it says that the file is a probe's. No agent is asked for it.
inline constexpr auto kProbeGroup = static_cast<wire::EventGroup>(16);

constexpr bool IsOfProbe(wire::EventKind kind) {
  return kind == wire::EventKind::kHit || kind == wire::EventKind::kSummary;
}

}  // namespace hotwick::recording
