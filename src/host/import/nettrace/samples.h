#pragma once

// The runtime's sampler stops the program, takes the stack of every managed thread, running or not,
// and sleeps for the interval. So its rounds are further apart than that, and a sample is weighted
// by the time since its thread's last.

#include <cstdint>
#include <map>
#include <string_view>
#include <unordered_map>

#include "host/import/builder.h"
#include "host/import/nettrace/event.h"

namespace hotwick::imports::nettrace {

class ThreadSamples {
 public:
  // With `tells_who_runs`, those in managed code are the CPU's samples too.
  ThreadSamples(Builder& builder, bool tells_who_runs)
      : builder_(builder), tells_who_runs_(tells_who_runs) {}

  void Add(const Event& sample, uint32_t thread, uint32_t stack);
  void Finish();

 private:
  struct Thread {
    uint64_t round = 0;  // Of its last sample, as are the next two.
    uint64_t time_ns = 0;
    uint64_t dropped = 0;
    // A wait in one place is one event. Its weight is 0 if there is none.
    recording::TimedEvent wait{.weight = 0};
    std::string_view state;
  };

  // What its innermost frames say.
  std::string_view StateIn(uint32_t stack);
  void AddDropped(recording::TimedEvent wall, bool runs);

  Builder& builder_;
  bool tells_who_runs_;
  uint64_t round_ = 1;
  std::map<uint32_t, Thread> threads_;
  std::unordered_map<uint32_t, std::string_view> states_;
};

}  // namespace hotwick::imports::nettrace
