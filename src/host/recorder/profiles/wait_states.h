#pragma once

// What a blocked thread waits for, told from its system call and its frames.

#include <cstdint>
#include <span>
#include <string_view>

#include "host/recording/writer.h"

namespace hotwick::recorder {

// Empty for one that is not known to block. A negative number stands for a page fault.
std::string_view NameOfSystemCall(int32_t number);

// "blocked", "waiting", "sleeping" or "io". `stack` has the root first.
std::string_view StateOfWait(int32_t system_call, std::span<const uint32_t> stack,
                             const recording::Writer& writer);

// The same for a virtual thread that is parked, and so is in no system call.
std::string_view StateOfPark(std::span<const uint32_t> stack, const recording::Writer& writer);

}  // namespace hotwick::recorder
