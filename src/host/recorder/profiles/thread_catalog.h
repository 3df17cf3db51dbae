#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "host/recorder/profiles/drops.h"
#include "host/recorder/triggers/thread_table.h"
#include "host/recording/writer.h"

namespace hotwick::recorder {

// Gives one process's threads their indexes and names in the recording. A thread is written only
// once something refers to it.
class ThreadCatalog {
 public:
  ThreadCatalog(recording::Writer& writer, uint32_t process, ThreadTable& threads)
      : writer_(writer), process_(process), threads_(threads) {}

  uint32_t IndexOf(TargetThread& thread);
  // Also takes the values of wire/event_records.h that are no thread's.
  uint32_t IndexOf(uint32_t own_tid, uint64_t now_ns);
  // For what belongs to no one thread.
  uint32_t IndexOfNoThread();
  // The id that the recording gives the thread, which it defines if need be.
  std::optional<uint64_t> VisibleTid(uint64_t own_tid, uint64_t now_ns);

  // The runtime's name for a thread outranks the kernel's, which is cut.
  void SetRuntimeName(uint32_t own_tid, std::string_view name);
  void RefreshKernelNames();
  // With the frames that each thread remembers.
  void ListInUse(recording::InUse& in_use) const;
  Drops drops() const;

 private:
  void Rename(TargetThread& thread, std::string_view name);

  recording::Writer& writer_;
  uint32_t process_;
  ThreadTable& threads_;
  std::optional<uint32_t> no_thread_;
  std::optional<uint32_t> virtual_threads_;
  std::map<uint64_t, uint32_t> named_virtual_;  // Indexes, by tid.
  Drops drops_;
};

}  // namespace hotwick::recorder
