#pragma once

// How the structs are spelled whose fields would tell a reader nothing.

#include <array>
#include <cstdint>
#include <optional>

#include "base/text.h"

namespace hotwick::agent::coreclr {

using StructText = base::Text<40>;

struct Decimal {
  uint32_t flags;
  uint32_t high;
  uint64_t low;
};

// Nothing unless the double's shortest spelling is the decimal's own number.
std::optional<double> AsDouble(const Decimal& number);

StructText SpellDecimal(const Decimal& number);
StructText SpellGuid(const std::array<uint8_t, 16>& bytes);
// As ISO 8601.
StructText SpellDateTime(uint64_t bits);

}  // namespace hotwick::agent::coreclr
