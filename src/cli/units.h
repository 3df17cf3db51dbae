#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "host/analysis/amounts.h"
#include "host/os/result.h"

namespace hotwick::cli {

// "250us", "10ms", "1.5s", "5m", "1h", "7d". Only "0" may lack its unit.
Result<std::chrono::nanoseconds> ParseDuration(std::string_view text);

// "4096", "512k", "64MB", "1.5GiB". Each unit is 1,024 of the one before.
Result<uint64_t> ParseSize(std::string_view text);

// "10%" or "0.1", of wire::kWholeShare. The most is `most_percent`.
Result<uint32_t> ParseShare(std::string_view text, int most_percent);

// A moment, in Unix nanoseconds: "now", "-1h", "2027-01-01" or "2027-01-01T12:00", which may go on
// with seconds, and with "Z" or an offset. Without one it is local.
Result<uint64_t> ParseMoment(std::string_view text, uint64_t now_ns);

using analysis::FormatDuration;
using analysis::FormatNumber;
using analysis::FormatSize;

}  // namespace hotwick::cli
