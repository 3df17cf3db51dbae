#include "agent/coreclr/probes/struct_texts.h"

#include <algorithm>
#include <chrono>

namespace hotwick::agent::coreclr {
namespace {

constexpr uint32_t kMaxScale = 28;

uint32_t ScaleOf(const Decimal& number) { return std::min(number.flags >> 16 & 0xff, kMaxScale); }
bool IsNegative(const Decimal& number) { return number.flags >> 31 != 0; }

void AppendPadded(StructText& text, uint64_t number, size_t digits, unsigned radix = 10) {
  StructText plain;
  plain.AppendNumber(number, radix);
  for (size_t size = plain.size(); size < digits; ++size) text.Append('0');
  text.Append(plain.view());
}

}  // namespace

// Both operands are exact, so the quotient is the nearest double; and that keeps 15 digits.
std::optional<double> AsDouble(const Decimal& number) {
  constexpr uint32_t kMaxExactPower = 22;
  if (number.high != 0 || number.low >= 1'000'000'000'000'000 || ScaleOf(number) > kMaxExactPower) {
    return std::nullopt;
  }
  double divisor = IsNegative(number) ? -1 : 1;
  for (uint32_t i = 0; i < ScaleOf(number); ++i) divisor *= 10;
  return static_cast<double>(number.low) / divisor;
}

StructText SpellDecimal(const Decimal& number) {
  std::array<uint32_t, 3> parts = {number.high, static_cast<uint32_t>(number.low >> 32),
                                   static_cast<uint32_t>(number.low)};
  std::array<char, kMaxScale + 1> digits{};  // The last comes first.
  size_t count = 0;
  while (count <= ScaleOf(number) || parts != std::array<uint32_t, 3>{}) {
    uint64_t rest = 0;
    for (uint32_t& part : parts) {
      rest = rest << 32 | part;
      part = static_cast<uint32_t>(rest / 10);
      rest %= 10;
    }
    digits[count++] = static_cast<char>('0' + rest);
  }
  StructText text;
  if (IsNegative(number)) text.Append('-');
  while (count-- > 0) {
    text.Append(digits[count]);
    if (count != 0 && count == ScaleOf(number)) text.Append('.');
  }
  return text;
}

StructText SpellGuid(const std::array<uint8_t, 16>& bytes) {
  // The first three groups are little-endian numbers.
  constexpr std::array<uint8_t, 16> kOrder = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
  StructText text;
  for (size_t index = 0; index < kOrder.size(); ++index) {
    if (index >= 4 && index <= 10 && index % 2 == 0) text.Append('-');
    AppendPadded(text, bytes[kOrder[index]], 2, 16);
  }
  return text;
}

StructText SpellDateTime(uint64_t bits) {
  namespace chrono = std::chrono;
  constexpr uint64_t kTicksPerSecond = 10'000'000;
  constexpr uint64_t kSecondsPerDay = 86'400;
  constexpr uint64_t kUtc = 1;
  const uint64_t ticks = bits << 2 >> 2;
  const uint64_t seconds = ticks / kTicksPerSecond;
  const chrono::year_month_day date{chrono::sys_days(chrono::year(1) / 1 / 1) +
                                    chrono::days(seconds / kSecondsPerDay)};
  StructText text;
  AppendPadded(text, static_cast<int>(date.year()), 4);
  AppendPadded(text.Append('-'), static_cast<unsigned>(date.month()), 2);
  AppendPadded(text.Append('-'), static_cast<unsigned>(date.day()), 2);
  AppendPadded(text.Append('T'), seconds / 3600 % 24, 2);
  AppendPadded(text.Append(':'), seconds / 60 % 60, 2);
  AppendPadded(text.Append(':'), seconds % 60, 2);
  if (ticks % kTicksPerSecond != 0) AppendPadded(text.Append('.'), ticks % kTicksPerSecond, 7);
  if (bits >> 62 == kUtc) text.Append('Z');
  return text;
}

}  // namespace hotwick::agent::coreclr
