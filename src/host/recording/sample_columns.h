#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "host/recording/fields.h"
#include "host/recording/format.h"
#include "host/recording/label_records.h"

namespace hotwick::recording {

// The CPU samples of the next block.
class SampleColumns {
 public:
  void Add(uint64_t time_ns, uint32_t thread, uint32_t stack, uint32_t weight, uint32_t labels) {
    const uint64_t step = time_ns - std::exchange(last_time_ns_, time_ns);
    PushVarint(times_, protozero::encode_zigzag64(static_cast<int64_t>(step)));
    PushVarint(threads_, thread);
    PushVarint(stacks_, stack == next_stack_ ? 0 : stack);
    PushVarint(weights_, weight);
    PushVarint(labels_, labels);
    if (stack == next_stack_) ++next_stack_;
  }

  std::string TakeRecord() {
    namespace tag = format::cpu_samples;
    std::string record;
    if (times_.empty()) return record;
    PutNumber(record, tag::kNextStack, std::exchange(record_next_stack_, next_stack_));
    PutBytes(record, tag::kTimes, std::exchange(times_, {}));
    PutBytes(record, tag::kThreads, std::exchange(threads_, {}));
    PutBytes(record, tag::kStacks, std::exchange(stacks_, {}));
    PutBytes(record, tag::kWeights, std::exchange(weights_, {}));
    PutLabelColumn(record, tag::kLabels, std::exchange(labels_, {}));
    last_time_ns_ = 0;
    return record;
  }

  size_t size() const { return times_.size() + threads_.size() + stacks_.size() + weights_.size(); }

 private:
  uint32_t next_stack_ = 1;
  uint32_t record_next_stack_ = 1;
  uint64_t last_time_ns_ = 0;
  std::string times_;
  std::string threads_;
  std::string stacks_;
  std::string weights_;
  std::string labels_;
};

}  // namespace hotwick::recording
