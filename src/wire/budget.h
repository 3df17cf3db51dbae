#pragma once

#include <cstdint>

#include "wire/messages.h"

namespace hotwick::wire {

// Of Start::features: the agent lowers its rates while it costs too much. A SampleRecord without
// frames is then one that it did not walk.
inline constexpr uint64_t kKeepBudget = 4096;  // The next bit is in give_way.h.

}  // namespace hotwick::wire
