#pragma once

#include <cstddef>

namespace hotwick::wire {

inline constexpr size_t kCrashRegisterCount = 17;

}  // namespace hotwick::wire
