#pragma once

// Times, sizes and counts for people to read.

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace hotwick::analysis {

// About three digits, as in "10ms", "1.25s" and "2m05s".
std::string FormatDuration(std::chrono::nanoseconds duration);
std::string Time(uint64_t nanoseconds);

// "512 B", "9.8 MB", "41 MB", in powers of 1,024.
std::string FormatSize(uint64_t bytes);

// "1,024,000".
std::string FormatNumber(uint64_t number);

// "1 wait", "1,024 waits".
std::string Many(uint64_t count, std::string_view one, std::string_view many);

}  // namespace hotwick::analysis
