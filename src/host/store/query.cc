#include "host/store/query.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <ctime>

#include "base/clock.h"
#include "host/recording/process_labels.h"

namespace hotwick::store {

bool Query::Accepts(const recording::LabelSet& labels) const {
  if (service && recording::LabelOf(labels, recording::kServiceLabel) != *service) return false;
  return std::ranges::all_of(where, [&](const Condition& condition) {
    const std::string_view value = recording::LabelOf(labels, condition.key);
    if (condition.negated) return value != condition.value;
    return std::ranges::any_of(where, [&](const Condition& other) {
      return !other.negated && other.key == condition.key && other.value == value;
    });
  });
}

std::string Query::Describe() const {
  std::string text;
  if (from_ns) text += " --from " + SpellTime(*from_ns);
  if (to_ns) text += " --to " + SpellTime(*to_ns);
  if (service) text += fmt::format(" --service '{}'", *service);
  for (const Condition& each : where) {
    text += fmt::format(" --where '{}{}{}'", each.key, each.negated ? "!=" : "=", each.value);
  }
  return text.erase(0, 1);
}

std::string SpellTime(uint64_t unix_ns) {
  return fmt::format("{:%FT%TZ}",
                     fmt::gmtime(static_cast<std::time_t>(unix_ns / base::kNsPerSecond)));
}

}  // namespace hotwick::store
