#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include "base/text.h"

namespace hotwick::agent {

// Keeps the few names that are nearest to a pattern which has matched nothing. `separator` parts a
// name; one is compared by as many last parts as the pattern has.
class NearNames {
 public:
  struct Entry {
    size_t distance = 0;
    base::Text<512> name;
  };

  void Offer(std::string_view pattern, std::string_view name, char separator);
  // Nearest first.
  std::span<const Entry> entries() const { return {entries_.data(), size_}; }

 private:
  std::array<Entry, 5> entries_;
  size_t size_ = 0;
};

// Whether the pattern's type could be this one, misspelled or in another package.
bool IsNearTypeOf(std::string_view pattern, std::string_view type);

}  // namespace hotwick::agent
