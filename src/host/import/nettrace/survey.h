#pragma once

// What a first pass over a trace learns about its processes, and their place in the recording.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "host/import/builder.h"
#include "host/import/nettrace/event.h"

namespace hotwick::imports::nettrace {

class Survey {
 public:
  explicit Survey(Builder& builder) : builder_(builder) {}

  void Add(const Event& event);
  bool full() const;

  bool has(Kind kind) const { return counts_.contains(kind); }
  bool IsSampler(uint64_t writer) const { return samplers_.contains(writer); }
  // Whether the runtime's samples say truly which threads were in managed code.
  bool TellsWhoRuns() const;

  // Its index. A thread and its process are added when they are first asked for.
  uint32_t ThreadOf(const ThreadId& thread);

 private:
  struct Process {
    std::string command;
    std::string version;
    std::optional<uint32_t> index;
  };

  Builder& builder_;
  std::map<Kind, uint64_t> counts_;
  std::map<uint32_t, Process> processes_;  // By pid.
  std::set<uint64_t> samplers_;
  uint64_t managed_samples_ = 0;
  std::string version_;  // Of the last runtime that told it.
};

// Of a kThreadSample.
bool IsInManagedCode(const Event& sample);

}  // namespace hotwick::imports::nettrace
