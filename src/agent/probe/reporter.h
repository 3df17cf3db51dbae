#pragma once

// The walker's part of a probe: it hands sites, notices and tallies to the recorder, refills the
// rate limit, and turns off a probe that costs too much.

#include <array>
#include <cstdint>
#include <string_view>

#include "agent/probe/ledger.h"
#include "base/array.h"
#include "base/pages.h"
#include "wire/probe_records.h"

namespace hotwick::agent::probes {

class Reporter : public base::PageAllocated {
 public:
  class Output {
   public:
    // False when there is no room.
    virtual bool Write(wire::RecordType type, std::string_view record, std::string_view tail) = 0;

   protected:
    ~Output() = default;
  };

  explicit Reporter(Output& output);

  // Writes what has to come before this hit. False if the hit cannot be written.
  bool Precede(const wire::HitRecord& hit);
  static void CountDropped(const wire::HitRecord& hit);
  // After each batch.
  void EndBatch(bool last);

 private:
  bool WriteQueued();
  bool WriteSteps(uint32_t token);
  void Tally(uint32_t site, uint64_t elapsed_ns);
  void ChooseThinning(uint32_t site, uint64_t passes, uint64_t elapsed_ns);
  void Refill(uint64_t elapsed_ns);
  void GuardCost(uint64_t elapsed_ns);

  Output& output_;
  base::Array<char> queued_{kMaxQueuedBytes};
  size_t queued_at_ = 0;
  uint32_t sites_written_ = 0;
  uint64_t refilled_ns_;
  uint64_t tallied_ns_;
  double token_fraction_ = 0;
  bool told_of_limit_ = false;

  std::array<uint64_t, wire::kMaxSites> passes_{};
  std::array<bool, wire::kMaxSites> thinned_{};  // At any time so far.

  // All in nanoseconds.
  std::array<double, wire::kMaxSites> costs_{};
  double unguarded_cost_ = 0;
  double allowance_;

  std::array<wire::BucketCount, wire::kBuckets> buckets_;
};

}  // namespace hotwick::agent::probes
