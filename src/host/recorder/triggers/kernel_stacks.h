#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "host/recorder/triggers/kernel_ledger.h"
#include "host/recorder/triggers/kernel_sampler.h"

namespace hotwick::recorder {

// One thread's recent kernel stacks, by the place in user code that entered the kernel. They and
// the user's stacks come from separate samples, and this joins the two.
class KernelStacks {
 public:
  struct Part {
    std::span<const uint64_t> addresses;  // Empty where no kernel stack is known.
    uint64_t ticks;
  };

  // `charges` are about to be split. A charge without a caller gets the places that none has.
  void Refresh(std::vector<KernelSample> samples, std::span<const KernelLedger::Charge> charges);

  // Shares the charge's ticks evenly among its place's stacks, which take turns.
  std::vector<Part> Split(const KernelLedger::Charge& charge);

 private:
  struct Turns {
    std::vector<std::vector<uint64_t>> stacks;
    size_t next = 0;
  };
  static constexpr size_t kMaxPlaces = 256;
  // Reading the kernel's symbols takes some 50 ms, which a stray sample or two are not worth.
  static constexpr size_t kLeastSamples = 4;

  size_t samples_seen_ = 0;
  std::map<uint32_t, Turns> by_place_;
  Turns elsewhere_;
};

}  // namespace hotwick::recorder
