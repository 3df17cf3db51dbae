#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "host/recorder/profiles/drops.h"
#include "host/recorder/profiles/frame_catalog.h"
#include "host/recorder/profiles/thread_catalog.h"
#include "host/recorder/profiles/wall_ledger.h"
#include "host/recording/writer.h"
#include "wire/look_record.h"

namespace hotwick::recorder {

// Writes one process's wall events, from its agent's looks and its CPU samples.
class WallProfile {
 public:
  WallProfile(recording::Writer& writer, FrameCatalog& frames, ThreadCatalog& threads,
              uint64_t interval_ns);

  void AddLook(wire::LookRecord look, std::string_view frames, std::string_view labels = {});
  // `thread` is its index in the recording.
  void AddRunning(uint32_t thread, uint64_t time_ns, const Stack& stack, uint64_t ticks,
                  std::string_view labels = {});
  // CPU time that no thread is known to have used.
  void AddUnowned(uint64_t ticks) { unowned_ticks_ += ticks; }
  // Everything from before that time is in.
  void OnBatchEnd(uint64_t time_ns);
  void Finish();

  // Whether it is known to be one of the agent's threads.
  bool IsOurs(uint32_t thread) const;
  void ListInUse(recording::InUse& in_use) const;
  const Drops& drops() const { return drops_; }

 private:
  struct Look {
    wire::LookRecord record;
    uint32_t thread;
    WallPlace place;
    bool overdue = false;
  };
  struct Thread {
    WallLedger ledger;
    uint32_t own_tid = 0;
    bool ours = false;
    uint64_t claimed_ticks = 0;  // By its CPU samples.
  };

  // Null when there are too many.
  Thread* ThreadAt(uint32_t index);
  // Keeps what all ledgers hold within a bound. Call it after giving one so many bytes.
  void Charge(size_t bytes);
  void BookLooks(uint64_t before_ns);
  void Book(Look& look);
  void Close(uint32_t index, Thread& thread, uint64_t seen_until_ns);
  void Write(uint32_t thread, const std::vector<WallLedger::Span>& spans);

  recording::Writer& writer_;
  FrameCatalog& frames_;
  ThreadCatalog& catalog_;
  uint64_t interval_ns_;
  uint64_t start_ns_;
  uint64_t batch_ns_ = 0;
  std::vector<Look> looks_;  // They do not come in order.
  size_t look_bytes_ = 0;
  size_t uncounted_bytes_ = 0;  // Given to the ledgers since they were last weighed.
  std::unordered_map<uint32_t, uint32_t> indexes_;  // By the target's id.
  std::unordered_map<uint32_t, Thread> threads_;    // By index.
  uint64_t unowned_ticks_ = 0;
  uint64_t explained_ticks_ = 0;  // The part of those that has been found to be some thread's.
  Drops drops_;
};

}  // namespace hotwick::recorder
