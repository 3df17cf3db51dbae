#pragma once

// What a probe left in a recording.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/recording/recording.h"

namespace hotwick::analysis {

struct ProbeSummary {
  std::string method;
  std::string probe;  // The command's name.
  uint64_t calls = 0;
  uint64_t errors = 0;
  uint64_t hits = 0;
  uint64_t unshown = 0;  // Of the hits.
  std::optional<uint64_t> p50_ns;
  std::optional<uint64_t> p99_ns;
  std::optional<uint64_t> max_ns;
  std::optional<uint64_t> total_ns;
};

std::vector<ProbeSummary> ListProbeSummaries(const recording::Recording& recording);

// The members of a hit's or a summary's details, each after a comma, to go in a JSON object.
// Details that are damaged come as one string.
std::string DetailsAsMembers(std::string_view details);

}  // namespace hotwick::analysis
