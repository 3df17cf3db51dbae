#include "agent/coreclr/thread_names.h"

#include <sys/prctl.h>

#include <algorithm>
#include <utility>

#include "agent/core/agent.h"
#include "agent/core/shortfalls.h"
#include "agent/coreclr/notifications.h"
#include "agent/coreclr/spelling.h"

namespace hotwick::agent::coreclr {

void ThreadNames::Named(ComObject* info, ThreadId thread, std::u16string_view name) {
  constexpr uint32_t kLargestTid = 1 << 22;
  Name text;
  AppendUtf16(name, text);
  uint32_t tid = 0;
  if (info::kGetThreadInfo(info, thread, &tid) && tid != 0 && tid <= kLargestTid) {
    AnnounceThread(tid, text.view());
    TellTimeline(&TimelineListener::OnThreadRenamed, thread, tid, text.view());
    return;
  }
  const base::Mutex::Lock lock(mutex_);
  auto* entry = std::ranges::find(waiting_, thread, &Waiting::thread);
  if (entry == waiting_.end()) entry = std::ranges::find(waiting_, ThreadId{0}, &Waiting::thread);
  if (entry == waiting_.end()) {
    ReportShortfall(Shortfall::kThreadNames);
    entry = &waiting_[next_++ % waiting_.size()];
  }
  entry->thread = thread;
  entry->name.Set(text.view());
}

ThreadNames::Waiting ThreadNames::Take(ThreadId thread) {
  const base::Mutex::Lock lock(mutex_);
  auto* entry = std::ranges::find(waiting_, thread, &Waiting::thread);
  return entry == waiting_.end() ? Waiting{} : std::exchange(*entry, {});
}

void ThreadNames::Started(ThreadId thread, uint32_t tid) {
  const Waiting found = Take(thread);
  // The name may be that of an earlier thread with the same id, which was never started.
  std::array<char, 16> beginning{};
  const bool own = found.thread != 0 && prctl(PR_GET_NAME, beginning.data()) == 0 &&
                   found.name.view().starts_with(beginning.data());
  const std::string_view name = own ? found.name.view() : "";
  AnnounceThread(tid, name);
  TellTimeline(&TimelineListener::OnThreadStarted, thread, tid, name);
}

}  // namespace hotwick::agent::coreclr
