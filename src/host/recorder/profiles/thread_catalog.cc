#include "host/recorder/profiles/thread_catalog.h"

#include "base/clock.h"
#include "wire/event_records.h"
#include "wire/virtual_tids.h"

namespace hotwick::recorder {

uint32_t ThreadCatalog::IndexOf(TargetThread& thread) {
  if (!thread.index) {
    // When we first saw it, a new thread may still have had its parent's name.
    if (!thread.named_by_runtime) thread.name = threads_.KernelName(thread);
    thread.index = writer_.AddThread({process_, static_cast<uint32_t>(thread.tid), thread.name});
  }
  return *thread.index;
}

uint32_t ThreadCatalog::IndexOf(uint32_t own_tid, uint64_t now_ns) {
  if (own_tid == wire::kNoThread) return IndexOfNoThread();
  if (named_virtual_.contains(own_tid)) return named_virtual_.at(own_tid);
  if (own_tid == wire::kVirtualThreads || wire::IsVirtualTid(own_tid)) {
    if (!virtual_threads_) {
      virtual_threads_ =
          writer_.AddThread({process_, 0, std::string(recording::kVirtualThreadsName)});
    }
    return *virtual_threads_;
  }
  TargetThread* thread = threads_.Get(own_tid, now_ns);
  return thread != nullptr ? IndexOf(*thread) : IndexOfNoThread();
}

uint32_t ThreadCatalog::IndexOfNoThread() {
  if (!no_thread_) no_thread_ = writer_.AddThread({process_, 0, "[no thread]"});
  return *no_thread_;
}

std::optional<uint64_t> ThreadCatalog::VisibleTid(uint64_t own_tid, uint64_t now_ns) {
  if (named_virtual_.contains(own_tid)) return own_tid;
  if (own_tid == 0 || own_tid >= wire::kFirstVirtualTid) return std::nullopt;
  TargetThread* thread = threads_.Get(static_cast<uint32_t>(own_tid), now_ns);
  if (thread == nullptr || thread->tid == 0) return std::nullopt;
  IndexOf(*thread);
  return thread->tid;
}

void ThreadCatalog::SetRuntimeName(uint32_t own_tid, std::string_view name) {
  constexpr size_t kMaxNameBytes = 256;
  constexpr size_t kMaxNamedVirtual = 1 << 16;
  if (wire::IsVirtualTid(own_tid)) {
    if (named_virtual_.contains(own_tid)) return;
    if (named_virtual_.size() == kMaxNamedVirtual) return drops_.Add(Drops::kThreadNames);
    named_virtual_[own_tid] =
        writer_.AddThread({process_, own_tid, std::string(name.substr(0, kMaxNameBytes))});
    return;
  }
  TargetThread* thread = threads_.Get(own_tid, base::UnixNs());
  if (thread == nullptr || name.empty()) return;
  thread->named_by_runtime = true;
  Rename(*thread, name.substr(0, kMaxNameBytes));
}

void ThreadCatalog::RefreshKernelNames() {
  threads_.ForEach([&](TargetThread& thread) {
    if (thread.index && !thread.named_by_runtime) Rename(thread, threads_.KernelName(thread));
  });
}

Drops ThreadCatalog::drops() const {
  Drops all = drops_;
  all.Add(Drops::kThreads, threads_.turned_away());
  return all;
}

void ThreadCatalog::Rename(TargetThread& thread, std::string_view name) {
  if (thread.name == name) return;
  thread.name = name;
  if (thread.index) writer_.RenameThread(*thread.index, thread.name);
}

}  // namespace hotwick::recorder
