#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/recording/model.h"

namespace hotwick::store {

// On a label of a process. One that is absent is empty.
struct Condition {
  std::string key;
  std::string value;
  bool negated = false;
};

// Chooses among what daemons have recorded.
struct Query {
  std::optional<std::string> service;
  // For each key, the label has one of the values that are not negated, and none of the others.
  std::vector<Condition> where;
  // Unix. The first is inside the range, and the second is not.
  std::optional<uint64_t> from_ns;
  std::optional<uint64_t> to_ns;

  bool Accepts(const recording::LabelSet& labels) const;
  // As options; empty if it chooses all.
  std::string Describe() const;
};

// As in "2027-01-01T12:00:00Z".
std::string SpellTime(uint64_t unix_ns);

}  // namespace hotwick::store
