#include "cli/units.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <ctime>
#include <optional>

#include "base/clock.h"
#include "wire/probe_plan.h"

namespace hotwick::cli {
namespace {

struct Unit {
  std::string_view name;
  double nanoseconds;
};

constexpr std::array<Unit, 7> kUnits = {
    {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"h", 3600e9}, {"d", 86400e9}}};

// Far enough from the limit of 64 bits that a duration can be added to any clock's reading.
constexpr int kLongestHours = 100'000;

// In Unix seconds.
std::optional<int64_t> ParseDate(std::string text) {
  std::ranges::replace(text, ' ', 'T');
  for (const std::string form : {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d"}) {
    for (const bool has_zone : {true, false}) {
      std::tm parts{.tm_isdst = -1};
      const char* end = strptime(text.c_str(), (has_zone ? form + "%z" : form).c_str(), &parts);
      if (end == nullptr || *end != '\0') continue;
      const std::tm asked = parts;
      const int64_t seconds = has_zone ? timegm(&parts) - asked.tm_gmtoff : std::mktime(&parts);
      // The 31st of June would become the 1st of July.
      if (parts.tm_mon == asked.tm_mon) return seconds;
    }
  }
  return std::nullopt;
}

}  // namespace

Result<uint64_t> ParseMoment(std::string_view text, uint64_t now_ns) {
  constexpr int64_t kNsPerSecond = base::kNsPerSecond;
  if (text == "now") return now_ns;
  if (text.starts_with('-')) {
    const auto ago = ParseDuration(text.substr(1));
    if (!ago) return ago.error();
    return now_ns - std::min<uint64_t>(now_ns, ago->count());
  }
  const std::optional<int64_t> seconds = ParseDate(std::string(text));
  if (seconds && *seconds >= 0 && *seconds < INT64_MAX / kNsPerSecond)
    return static_cast<uint64_t>(*seconds * kNsPerSecond);
  return Fail("'{}' is not a moment: write it as -1h, -2d, now, 2027-01-31 or 2027-01-31T09:30Z",
              text);
}

Result<std::chrono::nanoseconds> ParseDuration(std::string_view text) {
  if (text == "0") return std::chrono::nanoseconds(0);
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto* const unit = std::find_if(kUnits.begin(), kUnits.end(), [&](const Unit& candidate) {
    return candidate.name == text.substr(digits);
  });
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + digits, number);
  if (unit == kUnits.end() || error != std::errc() || end != text.data() + digits) {
    return Fail("'{}' is not a duration: write it as 250us, 10ms, 1.5s, 5m or 1h", text);
  }
  const double nanoseconds = number * unit->nanoseconds;
  if (nanoseconds > kLongestHours * 3600e9) {
    return Fail("'{}' is too long: the limit is {}h", text, kLongestHours);
  }
  return std::chrono::nanoseconds(std::llround(nanoseconds));
}

Result<uint64_t> ParseSize(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  std::string unit;
  for (const char letter : text.substr(digits))
    unit += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const size_t prefix =
      unit.empty() ? std::string_view::npos : std::string_view("kmgt").find(unit[0]);
  const int power = prefix == std::string_view::npos ? 0 : static_cast<int>(prefix) + 1;
  if (power != 0) unit.erase(0, 1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + digits, number);
  const double bytes = std::ldexp(number, 10 * power);
  if (!(unit.empty() || unit == "b" || (power != 0 && unit == "ib")) || error != std::errc() ||
      end != text.data() + digits || bytes > 0x1p60) {
    return Fail("'{}' is not a size: write it as 4096, 512k or 64MB", text);
  }
  return static_cast<uint64_t>(std::llround(bytes));
}

Result<uint32_t> ParseShare(std::string_view text, int most_percent) {
  const bool in_percent = text.ends_with('%');
  const char* const last = text.data() + text.size() - (in_percent ? 1 : 0);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), last, number);
  // A bare number above 1 was most likely meant in percent.
  if (error != std::errc() || end != last || !(number >= 0) ||
      number > (in_percent ? most_percent : 1)) {
    return Fail("'{}' is not a share: write it as 10% or 0.1, up to {}%", text, most_percent);
  }
  const double parts = number * wire::kWholeShare / (in_percent ? 100 : 1);
  return static_cast<uint32_t>(parts > 0 ? std::max(std::round(parts), 1.0) : 0);
}

}  // namespace hotwick::cli
