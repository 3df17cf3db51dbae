#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "host/analysis/events.h"
#include "host/recording/recording.h"

namespace hotwick::push::clickhouse {

// All that tells samples with one stack apart. It leaves out what hardly ever comes twice, so that
// sums stay few: the ids of spans, the messages of exceptions, and the number of a pool's thread.
struct Context {
  analysis::Event event = analysis::Event::kCpu;
  std::string thread;
  std::vector<std::string> texts;
  recording::LabelSet labels;  // With the service and its version.

  bool operator<(const Context& other) const {
    return std::tie(event, thread, texts, labels) <
           std::tie(other.event, other.thread, other.texts, other.labels);
  }
};

struct Amounts {
  uint64_t weight = 0;      // Nanoseconds, bytes or exceptions.
  uint64_t samples = 0;     // That were taken.
  double count = 0;         // The objects or waits that they stand for.
  uint64_t longest_ns = 0;  // Of those waits.
};

struct Sums {
  struct Sum {
    uint32_t context;  // Both are indexes.
    uint32_t stack;
    Amounts amounts;
  };

  std::vector<Context> contexts;
  std::vector<Sum> sums;  // By context.
};

// `segment` has one process.
Sums SumSegment(const recording::Recording& segment);

// The way back: it adds about `pieces` events to `all`, at its start. `like` has their indexes.
void AddSum(analysis::Event event, const recording::TimedEvent& like, const Amounts& amounts,
            double pieces, recording::Recording& all);

}  // namespace hotwick::push::clickhouse
