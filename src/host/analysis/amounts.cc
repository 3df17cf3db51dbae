#include "host/analysis/amounts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace hotwick::analysis {

std::string FormatDuration(std::chrono::nanoseconds duration) {
  if (duration.count() == 0) return "0s";
  const auto nanoseconds = static_cast<double>(duration.count());
  double unit_ns = 1;
  for (const std::string_view unit : {"ns", "us", "ms", "s"}) {
    const double number = nanoseconds / unit_ns;
    if (number < (unit == "s" ? 99.95 : 999.5)) return fmt::format("{:.3g}{}", number, unit);
    unit_ns *= 1000;
  }
  const int64_t seconds = std::llround(nanoseconds / 1e9);
  if (seconds < 3600) return fmt::format("{}m{:02}s", seconds / 60, seconds % 60);
  return fmt::format("{}h{:02}m", seconds / 3600, seconds / 60 % 60);
}

std::string FormatSize(uint64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  auto number = static_cast<double>(bytes) / 1024;
  std::string_view prefixes = "KMGTPE";
  for (; number >= 999.5; prefixes.remove_prefix(1)) number /= 1024;
  return fmt::format("{:.{}f} {}B", number, number < 9.95 ? 1 : 0, prefixes.front());
}

std::string FormatNumber(uint64_t number) {
  std::string text = std::to_string(number);
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string Time(uint64_t nanoseconds) {
  return FormatDuration(std::chrono::nanoseconds(std::min<uint64_t>(nanoseconds, INT64_MAX)));
}

std::string Many(uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", FormatNumber(count), count == 1 ? one : many);
}

}  // namespace hotwick::analysis
