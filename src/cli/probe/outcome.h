#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "host/os/result.h"
#include "host/probe/model.h"

namespace hotwick::cli {

// Sentences on what one process's probe did not show, and why.
std::vector<std::string> DescribeLosses(const probe::Progress& progress);

// Whether a probe did what was asked, over all the processes that it was set in.
class ProbeOutcome {
 public:
  explicit ProbeOutcome(const wire::ProbePlan& plan) : plan_(plan) {}

  // As a process's probe ends.
  void Add(const probe::Progress& progress);

  // Whether there is no use in going on, once `progress` is armed.
  bool IsHopeless(const probe::Progress& progress) const;
  // The error says what was not found, with the nearest names.
  Status Judge() const;
  // What was waited for in vain, or nothing.
  std::string Remark() const;

 private:
  std::string Target(uint32_t pattern) const;
  std::string DescribeUnmatched(uint32_t pattern) const;

  const wire::ProbePlan& plan_;
  bool armed_ = false;
  bool has_sites_ = false;
  bool has_refusals_ = false;
  bool waiting_ = false;
  std::string too_costly_;
  std::set<uint32_t> matched_;
  std::map<uint32_t, std::vector<std::string>> near_names_;
};

}  // namespace hotwick::cli
