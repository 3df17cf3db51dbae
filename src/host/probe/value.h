#pragma once

// The values of a hit, as the agent cut them.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wire/probe_values.h"

namespace hotwick::probe {

struct Value {
  wire::ValueTag tag = wire::ValueTag::kNull;
  uint64_t bits = 0;      // Of a number.
  std::string text;       // A string, a name, an object's type, or why it is unreadable.
  std::string key;        // Of an object's member.
  uint64_t left_out = 0;  // Of a string's units, a list's elements, or an object's members.
  std::vector<Value> members;
};

// None if `bytes` are not as wire/probe_values.h says.
std::optional<std::vector<Value>> DecodeValues(std::string_view bytes);

// Appends it as JSON. What is not the program's own has a key that begins with "$".
void AppendJson(const Value& value, std::string& json);

// For people, with types in short. It is not yet safe for a terminal.
std::string Spell(const Value& value);
// The same, but a string has no quotes.
std::string SpellInText(const Value& value);

}  // namespace hotwick::probe
