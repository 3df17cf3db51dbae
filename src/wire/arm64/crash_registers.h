#pragma once

#include <cstddef>

namespace hotwick::wire {

inline constexpr size_t kCrashRegisterCount = 33;

}  // namespace hotwick::wire
