#pragma once

// Collections and pauses. Several threads tell of each, so they are put together at the end.

#include <cstdint>
#include <map>
#include <vector>

#include "host/import/builder.h"
#include "host/import/nettrace/event.h"

namespace hotwick::imports::nettrace {

class Collections {
 public:
  static bool Takes(Kind kind) { return kind >= Kind::kGcStart && kind <= Kind::kResuming; }

  // `thread` stands for the event's whole process. The sampler's own pauses are left out.
  void Add(const Event& event, uint32_t thread);
  bool full() const;
  void Finish(Builder& builder);

  struct Step {
    uint64_t time_ns = 0;
    Kind kind = Kind::kOther;
    uint32_t tid = 0;
    uint64_t value = 0;  // The collection's number, the heap's bytes, or why the program stops.
    uint32_t generation = 0;
    uint32_t cause = 0;
    bool in_background = false;
  };

 private:
  std::map<uint32_t, std::vector<Step>> steps_;  // By `thread`.
  size_t size_ = 0;
};

}  // namespace hotwick::imports::nettrace
