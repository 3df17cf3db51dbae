#pragma once

// For tests: the unwind data of the code from `begin` to `end`.

#include <array>
#include <cstdint>

namespace hotwick::agent::coreclr {

constexpr std::array<uint32_t, 3> TestEntry(uint32_t begin, uint32_t end, uint32_t unwind_info) {
  return {begin, end, unwind_info};
}
constexpr uint32_t TestUnwindInfo(uint32_t /*begin*/, uint32_t /*end*/) { return 0x19; }

}  // namespace hotwick::agent::coreclr
