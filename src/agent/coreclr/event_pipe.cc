#include "agent/coreclr/event_pipe.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <ctime>
#include <optional>
#include <utility>

#include "agent/core/agent_thread.h"
#include "agent/core/shortfalls.h"
#include "agent/coreclr/event_fields.h"

namespace hotwick::agent::coreclr {
namespace {

// A change of sessions runs the managed side of the provider. That makes its thread a managed one
// for good, and the runtime refuses most calls from those. So the thread is used only once.
template <typename Argument, typename Work>
std::optional<pthread_t> StartPassingThread(Argument* argument, Work /*without_captures*/) {
  const auto body = [](void* given) -> void* {
    prctl(PR_SET_NAME, "hotwick-events");
    Work{}(static_cast<Argument*>(given));
    return nullptr;
  };
  return StartAgentThread(body, argument, SIGRTMIN);
}

void JoinOrLeave(pthread_t thread, uint64_t timeout_ns) {
  const timespec deadline = base::ToTimespec(base::UnixNs() + timeout_ns);
  if (pthread_timedjoin_np(thread, nullptr, &deadline) != 0) pthread_detach(thread);
}

uint64_t TimeUntil(uint64_t deadline_ns) {
  return deadline_ns - std::min(deadline_ns, base::MonotonicNs());
}

// 0 on failure.
uint64_t StartRuntimeSession(ComObject* info, uint64_t keywords, uint32_t level) {
  const info::ProviderConfig provider{u"Microsoft-Windows-DotNETRuntime", keywords, level, nullptr};
  uint64_t id = 0;
  info::kEventPipeStartSession(info, 1, &provider, 0, &id);
  return id;
}

// The runtime works out which events are wanted while the session that ends still counts. So ours
// would stay on beside another tool's, were it not for a last session that wants nothing.
void StopRuntimeSession(ComObject* info, uint64_t id) {
  constexpr uint32_t kOnlyCritical = 1;
  info::kEventPipeStopSession(info, id);
  if (const uint64_t last = StartRuntimeSession(info, 0, kOnlyCritical)) {
    info::kEventPipeStopSession(info, last);
  }
}

uint64_t BitsOf(EventMask mask) { return uint64_t{mask.high} << 32 | mask.low; }

}  // namespace

bool EventPipe::Open(ComObject* info, EventMask lasting) {
  if (!info::kSetEventMask2(info, lasting.low, lasting.high)) return false;
  lasting_ = BitsOf(lasting);
  enabled_ = 0;
  info_ = info;
  return true;
}

bool EventPipe::ApplyMask(uint64_t enabled) {
  uint64_t bits = lasting_ | enabled;
  for (size_t bit = 0; bit < holds_.size(); ++bit) {
    if (holds_[bit] > 0) bits |= uint64_t{1} << bit;
  }
  ComObject* info = info_.load();
  if (info == nullptr ||
      !info::kSetEventMask2(info, static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32))) {
    return false;
  }
  enabled_ = enabled;
  return true;
}

bool EventPipe::Enable(EventMask mask) {
  const base::Mutex::Lock lock(mask_mutex_);
  return ApplyMask(enabled_ | BitsOf(mask));
}

void EventPipe::Disable(EventMask mask) {
  const base::Mutex::Lock lock(mask_mutex_);
  ApplyMask(enabled_ & ~BitsOf(mask));
}

bool EventPipe::IsEnabled(EventMask mask) {
  const base::Mutex::Lock lock(mask_mutex_);
  return (BitsOf(mask) & ~(lasting_ | enabled_)) == 0;
}

bool EventPipe::Hold(EventMask mask, int change) {
  const base::Mutex::Lock lock(mask_mutex_);
  const auto add = [&](int count) {
    for (size_t bit = 0; bit < holds_.size(); ++bit) {
      if ((BitsOf(mask) >> bit & 1) != 0) holds_[bit] += count;
    }
  };
  add(change);
  const bool applied = ApplyMask(enabled_);
  if (!applied && change > 0) add(-change);
  return applied;
}

bool MaskHold::Take(EventMask mask) {
  Release();
  if (!pipe_.Hold(mask, 1)) return false;
  mask_ = mask;
  return true;
}

void MaskHold::Release() {
  if (BitsOf(mask_) != 0) pipe_.Hold(std::exchange(mask_, {}), -1);
}

void EventPipe::CollectEverything() {
  ComObject* info = info_.load();
  if (info == nullptr || exiting_) return;
  const auto collect = [](ComObject* runtime) { info::kForceGc(runtime); };
  if (const auto thread = StartPassingThread(info, collect)) pthread_join(*thread, nullptr);
}

// EventPipe's own provider is in every session too. Its event has no keyword, so nobody gets it.
void EventPipe::Deliver(const Event& event, std::string_view metadata) {
  EventFields fields(metadata);
  fields.Read<uint32_t>();  // The id.
  fields.ReadText();        // The name.
  const auto keywords = fields.Read<uint64_t>();
  fields.Read<uint32_t>();  // The version.
  const auto level = fields.Read<uint32_t>();
  for (Subscriber& subscriber : subscribers_) {
    if ((subscriber.keywords & keywords) == 0 || subscriber.level < level) continue;
    subscriber.slot.Call([&](EventListener& listener) { listener.OnEvent(event); });
  }
}

void EventPipe::RenewPatience(uint64_t for_starts_ns, uint64_t for_stops_ns) {
  const base::Mutex::Lock turn(turn_);
  start_patience_ns_ = for_starts_ns;
  stop_patience_ns_ = for_stops_ns;
}

uint64_t EventPipe::WantedKeywords() const {
  uint64_t keywords = 0;
  for (const Subscriber& subscriber : subscribers_) keywords |= subscriber.keywords;
  return keywords;
}

uint32_t EventPipe::WantedLevel(uint64_t keywords) const {
  uint32_t level = 0;
  for (const Subscriber& subscriber : subscribers_) {
    if ((subscriber.keywords & keywords) != 0) level = std::max(level, subscriber.level.load());
  }
  return level;
}

// Listeners miss what happens while their session is replaced by one of a higher level. So the
// heap, which is verbose, starts first.
bool EventPipe::NeedsChange(const RuntimeSession& session) const {
  const uint32_t level = WantedLevel(session.keywords);
  return session.id == 0 ? session.keywords != 0 : level == 0 || level > session.level;
}

uint64_t EventPipe::KeywordsInSessions(bool only_changing) {
  const base::Mutex::Lock lock(sessions_mutex_);
  uint64_t keywords = 0;
  for (const RuntimeSession& session : sessions_) {
    if (!only_changing || session.changer != nullptr) keywords |= session.keywords;
  }
  return keywords;
}

void EventPipe::Settle(uint64_t& patience_ns) {
  const uint64_t deadline_ns = base::MonotonicNs() + patience_ns;
  ClaimKeywords();
  for (RuntimeSession& session : sessions_) BeginChange(session, deadline_ns);
  const timespec pause = base::ToTimespec(base::kNsPerMs);
  while (KeywordsInSessions(/*only_changing=*/true) != 0 && TimeUntil(deadline_ns) != 0) {
    nanosleep(&pause, nullptr);
  }
  patience_ns = TimeUntil(deadline_ns);
}

void EventPipe::ClaimKeywords() {
  const base::Mutex::Lock lock(sessions_mutex_);
  uint64_t keywords = WantedKeywords();
  RuntimeSession* free = nullptr;
  for (RuntimeSession& session : sessions_) {
    keywords &= ~session.keywords;
    if (session.keywords == 0 && session.changer == nullptr) free = &session;
  }
  if (free != nullptr) free->keywords = keywords;
}

void EventPipe::BeginChange(RuntimeSession& session, uint64_t deadline_ns) {
  // The native half of a change is brief, and those of two should not cross.
  constexpr uint64_t kLeastWaitNs = 20 * base::kNsPerMs;
  const auto change = [](RuntimeSession* own) { own->changer->Change(*own); };
  bool is_on = false;
  {
    const base::Mutex::Lock lock(sessions_mutex_);
    if (session.changer != nullptr || !NeedsChange(session)) return;
    session.changer = this;
    is_on = session.id != 0;
  }
  auto thread = StartPassingThread(&session, change);
  // A session that is left on would slow the program for good.
  while (!thread && is_on && info_.load() != nullptr && !exiting_) {
    sleep(1);
    thread = StartPassingThread(&session, change);
  }
  if (thread) return JoinOrLeave(*thread, std::max(TimeUntil(deadline_ns), kLeastWaitNs));
  const base::Mutex::Lock lock(sessions_mutex_);
  session = {};
}

void EventPipe::Change(RuntimeSession& session) {
  for (;;) {
    ComObject* info = exiting_ ? nullptr : info_.load();
    {
      const base::Mutex::Lock lock(sessions_mutex_);
      if (info == nullptr) session = {};
      if (session.id == 0) {
        session.keywords &= WantedKeywords();
        session.level = WantedLevel(session.keywords);
      }
      if (!NeedsChange(session)) {
        session.changer = nullptr;
        return;
      }
    }
    // Only this thread writes to it meanwhile.
    const bool starts = session.id == 0;
    const uint64_t id = starts ? StartRuntimeSession(info, session.keywords, session.level) : 0;
    if (!starts) StopRuntimeSession(info, session.id);
    const base::Mutex::Lock lock(sessions_mutex_);
    session.id = id;
    if (starts && id == 0) session.keywords = 0;
  }
}

bool EventSession::Start(uint64_t keywords, Level level, EventListener& listener) {
  if (!Request(keywords, level, listener)) return false;
  if (IsPending()) ReportShortfall(Shortfall::kLateEvents);
  return true;
}

bool EventSession::Request(uint64_t keywords, Level level, EventListener& listener) {
  {
    const base::Mutex::Lock turn(pipe_.turn_);
    for (EventPipe::Subscriber& subscriber : pipe_.subscribers_) {
      if (subscriber_ == nullptr && subscriber.keywords == 0 && subscriber.slot.Fill(listener)) {
        subscriber_ = &subscriber;
      }
    }
    if (subscriber_ == nullptr) return false;
    subscriber_->level = static_cast<uint32_t>(level);
    subscriber_->keywords = keywords;
    pipe_.Settle(pipe_.start_patience_ns_);
    if ((keywords & ~pipe_.KeywordsInSessions(/*only_changing=*/false)) == 0) return true;
  }
  Stop();
  return false;
}

bool EventSession::IsPending() {
  return subscriber_ != nullptr &&
         (subscriber_->keywords & pipe_.KeywordsInSessions(/*only_changing=*/true)) != 0;
}

void EventSession::Stop() {
  EventPipe::Subscriber* subscriber = std::exchange(subscriber_, nullptr);
  if (subscriber == nullptr) return;
  subscriber->slot.Empty();
  const base::Mutex::Lock turn(pipe_.turn_);
  subscriber->keywords = 0;
  pipe_.Settle(pipe_.stop_patience_ns_);
}

}  // namespace hotwick::agent::coreclr
