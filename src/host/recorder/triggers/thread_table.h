#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "host/recorder/triggers/kernel_ledger.h"
#include "host/recorder/triggers/kernel_stacks.h"
#include "host/recorder/triggers/thread_list.h"
#include "host/recorder/triggers/thread_trigger.h"

namespace hotwick::recorder {

// The ticks that the agent's budget left without a stack. They go to the thread's next sample, or
// to its last one if the accounts come first.
struct UnwalkedTicks {
  uint64_t ticks = 0;
  uint64_t time_ns = 0;
  Stack last_stack;
  std::string last_labels;
};

struct TargetThread {
  pid_t tid = 0;  // As we see it.
  std::string name;
  bool named_by_runtime = false;
  std::optional<uint32_t> index;  // In the recording, from its first sample on.
  std::optional<ThreadTrigger> trigger;
  KernelLedger ledger;
  OuterFrames outer_frames;
  KernelStacks kernel_stacks;
  UnwalkedTicks unwalked;
  std::optional<uint64_t> unsettled_cpu_ns;
  bool sampled_since_settled = false;
  uint64_t ended_ns = 0;  // When we found it gone; 0 while it lives.
};

// Follows a process's threads as they come and go, and gives each a trigger.
class ThreadTable {
 public:
  static constexpr size_t kMaxThreads = 1 << 16;

  struct Changes {
    size_t alive = 0;
    bool any = false;
  };

  // `shares_pids` says that the process numbers its threads as we do.
  ThreadTable(pid_t pid, bool shares_pids, const TriggerSetup& setup)
      : pid_(pid), shares_pids_(shares_pids), setup_(setup), list_(pid) {}

  Changes Scan(uint64_t now_ns);
  // Finds a thread by the id that the target gives it, watching it from now on if it is new. One
  // that has ended unseen gets an entry without a trigger. Null only when the table is full.
  TargetThread* Get(uint32_t own_tid, uint64_t now_ns);
  // Forgets the threads that ended before `time_ns`, once their time has been settled.
  void Sweep(uint64_t time_ns);
  // No thread gets a trigger after this.
  void StopTriggers();
  // False while the agent's socket is full.
  bool SyncTimers();

  // The name that the kernel has for it now; the old one if it has ended.
  std::string KernelName(const TargetThread& thread) const;

  template <typename Visit>
  void ForEach(Visit visit) {
    for (auto& [own_tid, thread] : threads_) visit(thread);
  }
  // Some living thread could not have the perf event that the others have.
  bool short_of_perf() const { return short_of_perf_; }
  size_t size() const { return threads_.size(); }
  // How often Get has found the table full.
  uint64_t turned_away() const { return turned_away_; }

 private:
  void Watch(pid_t tid);
  static void End(TargetThread& thread, uint64_t now_ns);

  pid_t pid_;
  bool shares_pids_;
  const TriggerSetup& setup_;
  ThreadList list_;
  bool watches_all_listed_ = false;
  bool stopped_ = false;
  bool short_of_perf_ = false;
  uint64_t turned_away_ = 0;
  std::unordered_map<uint32_t, TargetThread> threads_;  // By the target's id.
  std::unordered_map<pid_t, uint32_t> alive_;           // From our id to the target's.
};

}  // namespace hotwick::recorder
