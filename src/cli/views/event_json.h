#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "cli/views/event_view.h"

namespace hotwick::cli {

// A member for each of the timed `events`, each after a comma. docs/reports.md has their keys.
std::string SpellEvents(const EventView& view, analysis::EventSet events, size_t row_limit);

// These two give lists.
std::string SpellStack(const recording::Recording& recording, uint32_t stack);
std::string SpellDeadlocks(const recording::Recording& recording);

// "null" for one that is not known.
std::string SpellNumber(uint64_t number);

}  // namespace hotwick::cli
