#pragma once

#include <cstdint>

#include "host/os/result.h"

namespace hotwick::recorder {

// Fails if the kernel would throttle an event of this period. The ticks that it holds back raise no
// signal, and would be taken for time in the kernel.
Status CheckPerfRate(uint64_t period_ns);

}  // namespace hotwick::recorder
