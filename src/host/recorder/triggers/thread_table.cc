#include "host/recorder/triggers/thread_table.h"

#include <algorithm>

#include "host/os/process.h"

namespace hotwick::recorder {
namespace {

constexpr size_t kFewThreads = 128;

Result<std::string> ReadWholeName(pid_t pid, pid_t tid) {
  auto name = os::ReadThreadName(pid, tid);
  // The kernel cuts these names, and HotSpot hides these threads from agents.
  if (name && (*name == "C1 CompilerThre" || *name == "C2 CompilerThre")) *name += "ad";
  return name;
}

}  // namespace

ThreadTable::Changes ThreadTable::Scan(uint64_t now_ns) {
  if (watches_all_listed_ && list_.IsCurrent()) return {.alive = alive_.size()};
  const std::vector<pid_t> listed = list_.Read();
  Changes changes{.alive = listed.size()};
  for (auto known = alive_.begin(); known != alive_.end();) {
    // A listing can skip a living thread when another one exits in the middle of it.
    if (std::ranges::binary_search(listed, known->first) ||
        os::ReadThreadName(pid_, known->first)) {
      ++known;
      continue;
    }
    End(threads_[known->second], now_ns);
    known = alive_.erase(known);
    changes.any = true;
  }
  for (const pid_t tid : listed) {
    if (alive_.contains(tid)) continue;
    Watch(tid);
    changes.any = true;
  }
  watches_all_listed_ = !changes.any && alive_.size() == listed.size();
  changes.alive = std::max(changes.alive, alive_.size());
  return changes;
}

TargetThread* ThreadTable::Get(uint32_t own_tid, uint64_t now_ns) {
  if (const auto known = threads_.find(own_tid); known != threads_.end()) return &known->second;
  if (threads_.size() >= kMaxThreads) {
    ++turned_away_;
    return nullptr;
  }
  if (shares_pids_) {
    Watch(static_cast<pid_t>(own_tid));
  } else {
    Scan(now_ns);
  }
  const auto [entry, missed] = threads_.try_emplace(own_tid);
  if (missed) {
    entry->second.tid = shares_pids_ ? static_cast<pid_t>(own_tid) : 0;
    entry->second.ended_ns = now_ns;
  }
  return &entry->second;
}

void ThreadTable::Watch(pid_t tid) {
  if (stopped_ || threads_.size() >= kMaxThreads) return;
  auto name = ReadWholeName(pid_, tid);
  if (!name) return;
  auto own_tid = static_cast<uint32_t>(tid);
  if (!shares_pids_) {
    const auto status = os::ReadTaskStatus(tid);
    if (!status) return;
    own_tid = static_cast<uint32_t>(status->own_id);
  }
  // An id that is used again waits until its last owner has been swept.
  const auto [entry, added] = threads_.try_emplace(own_tid);
  if (!added) return;
  alive_[tid] = own_tid;
  watches_all_listed_ = false;
  TargetThread& thread = entry->second;
  thread.tid = tid;
  thread.name = std::move(*name);
  if (!setup_.wanted) return;
  ThreadTrigger& trigger = thread.trigger.emplace(setup_, tid, own_tid);
  // Most of a crowd is idle, and is watched only once it has run.
  if (alive_.size() <= kFewThreads) trigger.WatchKernelEntries(thread.ledger.wants_entries());
  trigger.SyncTimer();
  if (trigger.was_denied_perf() && os::ReadThreadName(pid_, tid)) short_of_perf_ = true;
}

void ThreadTable::End(TargetThread& thread, uint64_t now_ns) {
  thread.ended_ns = now_ns;
  if (!thread.trigger) return;
  if (const auto cpu_ns = thread.trigger->ReadCpuNs()) {
    thread.unsettled_cpu_ns = cpu_ns;
    thread.ledger.OnReading(UINT64_MAX);
  }
  thread.trigger->Stop();
}

void ThreadTable::Sweep(uint64_t time_ns) {
  for (auto entry = threads_.begin(); entry != threads_.end();) {
    TargetThread& thread = entry->second;
    const bool done = thread.ended_ns != 0 && thread.ended_ns < time_ns &&
                      !thread.unsettled_cpu_ns && (!thread.trigger || thread.trigger->SyncTimer());
    entry = done ? threads_.erase(entry) : std::next(entry);
  }
}

void ThreadTable::StopTriggers() {
  stopped_ = true;
  ForEach([](TargetThread& thread) {
    if (thread.ended_ns == 0) End(thread, 0);
  });
}

bool ThreadTable::SyncTimers() {
  return std::ranges::all_of(threads_, [](auto& entry) {
    return !entry.second.trigger || entry.second.trigger->SyncTimer();
  });
}

std::string ThreadTable::KernelName(const TargetThread& thread) const {
  const auto name = thread.ended_ns == 0 ? ReadWholeName(pid_, thread.tid) : Error{};
  return name ? *name : thread.name;
}

}  // namespace hotwick::recorder
