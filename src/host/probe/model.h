#pragma once

// What is asked of a probe, and what it tells.

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/probe/expression.h"
#include "host/probe/latency.h"
#include "host/probe/value.h"
#include "wire/probe_plan.h"
#include "wire/probe_records.h"

namespace hotwick::probe {

struct Request {
  wire::ProbePlan plan;
  Template text;  // Of log.
};

struct Site {
  std::string name;
  std::string source_file;
  bool has_instances = false;  // It is an open generic method.
  wire::TallyRecord tally{};
  Latency latency;

  uint64_t calls() const { return tally.untimed + latency.count(); }
  // Its instantiations speak for it.
  bool superseded() const { return has_instances && calls() == 0; }
};

// The texts are the recording's, and last only while the hit is handled.
struct Caller {
  std::string_view name;
  std::string_view source_file;
  uint32_t line = 0;
  bool managed = true;
};

struct Hit {
  const Site* site = nullptr;
  wire::HitKind kind = wire::HitKind::kReturned;
  uint64_t time_ns = 0;  // Unix; of a call's start.
  uint64_t duration_ns = 0;
  uint32_t pid = 0;
  uint32_t tid = 0;
  std::string_view thread;
  std::vector<Value> values;  // As many, and of the shapes, that `kind` says.
  std::vector<wire::LineStep> steps;
  uint64_t steps_left_out = 0;
  std::vector<Caller> stack;         // Root first.
  std::span<const uint32_t> frames;  // Its indexes in the recording; equal for an equal stack.

  bool is_call() const { return kind <= wire::HitKind::kThrew; }
  bool is_access() const { return kind == wire::HitKind::kWrite || kind == wire::HitKind::kRead; }
  // For a field, the one that uses it.
  std::string_view method() const {
    return is_access() && !stack.empty() ? stack.back().name : site->name;
  }
  // Of the step at `index`: until the next one, or the call's end. None if the next was left out.
  std::optional<uint64_t> StepNs(size_t index) const {
    const bool last = index + 1 == steps.size();
    if (last && steps_left_out != 0) return std::nullopt;
    const uint64_t end = last ? duration_ns : steps[index + 1].offset_ns;
    return end - std::min(end, steps[index].offset_ns);
  }
};

struct Refusal {
  std::string name;
  std::string why;
};

// What is known of the probe in one process. The lists only grow, but for the near names.
struct Progress {
  uint32_t pid = 0;
  bool armed = false;
  bool waiting = false;  // For something that is known to exist.
  bool limit_reached = false;
  uint32_t cost = 0;  // Above 0 once it has turned itself off: its share of a core then.
  std::string costliest;
  uint64_t left_out = 0;  // Methods that had no site, and notices that had no room.
  uint64_t malformed = 0;
  std::string doubt;  // Why a condition was first undecided.
  std::vector<Site> sites;
  std::vector<Refusal> refusals;
  std::vector<std::string> notes;
  std::set<uint32_t> matched;                               // Patterns.
  std::map<uint32_t, std::vector<std::string>> near_names;  // By pattern.
};

}  // namespace hotwick::probe
