#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "host/push/shipper.h"
#include "host/store/archive.h"

namespace hotwick::daemon {

struct Metrics {
  uint64_t recording = 0;
  uint64_t failing = 0;
  uint64_t attaches = 0;
  uint64_t write_failures = 0;
  store::Archive::Counts archive;
  std::vector<std::pair<std::string_view, push::Shipper::Counts>> backends;
};

// In Prometheus's text format. It holds no text of a target's.
std::string SpellMetrics(const Metrics& metrics);

}  // namespace hotwick::daemon
