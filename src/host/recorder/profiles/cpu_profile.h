#pragma once

#include <sys/types.h>

#include <cstdint>
#include <ctime>
#include <optional>
#include <string_view>

#include "host/recorder/profiles/thread_catalog.h"
#include "host/recorder/profiles/wall_profile.h"
#include "host/recorder/triggers/thread_table.h"
#include "host/recording/writer.h"
#include "host/symbols/symbolizer.h"
#include "wire/records.h"

namespace hotwick::recorder {

// Writes one process's samples, and makes them add up to its CPU time: what the samples miss is
// written as "[kernel]", "[dropped]" or "[unsampled]".
//
// Clocks are read now and samples arrive late, so a reading waits until the agent has said that
// every sample before it is in.
class CpuProfile {
 public:
  CpuProfile(recording::Writer& writer, symbols::Symbolizer& symbolizer, uint32_t process,
             pid_t pid, bool shares_pids, const TriggerSetup& setup);

  ThreadTable& threads() { return threads_; }
  ThreadCatalog& thread_catalog() { return catalog_; }

  // By default samples go to the file, and nowhere else. `wall` may be null.
  void SetOutputs(bool file, WallProfile* wall) {
    writes_ = file;
    wall_ = wall;
  }

  void AddSample(const wire::SampleRecord& sample, Stack stack, bool reaches_root,
                 std::string_view labels = {});
  void AddUnwalked(const wire::SampleRecord& sample);
  void OnBatchEnd(const wire::BatchEndRecord& batch);

  // Settles the last reading and takes the next, if that reading's samples are in.
  void Account(uint64_t now_ns);
  // Takes the last reading, and stops all triggers.
  void Stop(uint64_t now_ns);
  // Settles what is left. False when the agent's last samples never came.
  bool Finish();

  void ListInUse(recording::InUse& in_use) const;

  uint64_t cpu_ns() const { return cpu_ns_; }
  // Of the program's own threads.
  bool some_left_perf() const { return some_left_perf_; }
  const wire::BatchEndRecord& last_batch() const { return last_batch_; }

 private:
  void ReadProcessClock(uint64_t now_ns);
  void SettleThreads();
  void SettleThread(TargetThread& thread);
  void WriteKernelTime(TargetThread& thread, const KernelLedger::Charge& charge);
  uint64_t TakeDropped(uint64_t at_most);
  void SettleProcess(uint64_t unfinished_ticks);
  void Write(TargetThread& thread, uint64_t time_ns, const Stack& stack, uint64_t weight,
             std::string_view labels = {});
  void WriteWalked(TargetThread& thread, uint64_t time_ns, Stack stack, uint64_t weight,
                   std::string_view labels);
  void WriteUnwalked(TargetThread& thread);
  void WriteUnowned(std::string_view marker, uint64_t weight);

  recording::Writer& writer_;
  symbols::Symbolizer& symbolizer_;
  const TriggerSetup& setup_;
  ThreadTable threads_;
  ThreadCatalog catalog_;
  bool writes_ = true;
  bool some_left_perf_ = false;
  WallProfile* wall_ = nullptr;
  std::optional<clockid_t> clock_;
  uint64_t start_cpu_ns_ = 0;
  uint64_t cpu_ns_ = 0;
  uint64_t reading_ns_ = 0;  // When the unsettled reading was taken.
  wire::BatchEndRecord last_batch_{};
  uint64_t dropped_seen_ = 0;
  uint64_t dropped_unwritten_ = 0;
  uint64_t written_ticks_ = 0;
};

}  // namespace hotwick::recorder
