#pragma once

// Which of a sample's values stands for which event.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "host/import/pprof/profile.h"

namespace hotwick::imports::pprof {

struct Column {
  size_t index = SIZE_MAX;
  uint64_t scale = 1;  // To nanoseconds, bytes or a count.

  explicit operator bool() const { return index != SIZE_MAX; }
  // 0 if the profile has no such type, and UINT64_MAX if it overflows.
  uint64_t In(const Sample& sample) const;
};

struct Columns {
  Column samples;
  Column cpu_ns;
  Column wall_ns;
  Column allocated_objects;
  Column allocated_bytes;
  Column live_objects;
  Column live_bytes;
  Column waits;
  Column waited_ns;
  Column exceptions;
  // The default type, if none of the above is an event. It is shown as samples of no known
  // interval.
  Column other;
  uint64_t period_ns = 0;  // 0 unless the period is a time.
  uint64_t period_bytes = 0;
  std::vector<std::string> notes;
};

Columns ChooseColumns(const Profile& profile);

}  // namespace hotwick::imports::pprof
