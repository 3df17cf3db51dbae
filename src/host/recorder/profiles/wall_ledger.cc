#include "host/recorder/profiles/wall_ledger.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/clock.h"

namespace hotwick::recorder {
namespace {

using wire::Finding;

constexpr std::string_view kRunning = "running";
constexpr std::string_view kRunnable = "runnable";

// Long enough to hold many looks, among which the exact total is then shared.
constexpr uint64_t kShortestPeriodNs = 500 * base::kNsPerMs;
// So much blocked time is all but sure to be seen by a look. Beyond it the thread was not blocked,
// but kept from its core in a way that the kernel has not counted, as by a hypervisor.
constexpr uint64_t kMostUnexplainedTicks = 8;
// Of stays and of samples. Only an agent that lies sends more in one period.
constexpr size_t kMostHeld = 1 << 14;
constexpr size_t kMostSpots = 256;
// Each has a copy of its stack. Beyond so many at once, a span may be longer than a second.
constexpr size_t kMostShortSpans = 1024;
// The agent speaks of every living thread more often than this, so the news of its end was lost.
constexpr uint64_t kLongestSilenceNs = 10 * base::kNsPerSecond;

uint64_t Less(uint64_t amount, uint64_t part) { return amount - std::min(amount, part); }

uint64_t PartOf(uint64_t amount, uint64_t part, uint64_t whole) {
  return static_cast<uint64_t>(static_cast<double>(amount) * static_cast<double>(part) /
                               static_cast<double>(std::max<uint64_t>(whole, 1)));
}

}  // namespace

uint64_t WallLedger::Account::Add(uint64_t more_ns, uint64_t interval_ns) {
  ns += more_ns;
  const uint64_t due = Less((ns + interval_ns / 2) / interval_ns, ticks);
  ticks += due;
  return due;
}

void WallLedger::AddLook(const wire::LookRecord& look, WallPlace place) {
  if (!watched()) start_ns_ = booked_ns_ = settled_ns_ = look.since_ns;
  if (look.sequence != next_sequence_) place_ = WallPlace{.dropped = true};
  next_sequence_ = look.sequence + 1;
  last_heard_ns_ = std::max(last_heard_ns_, look.time_ns);
  had_last_look_ = look.last != 0;
  if (look.finding == Finding::kEnded) return End(look.time_ns);

  Advance(look.since_ns);
  if (look.finding == Finding::kRunning) place_.reset();
  if (look.finding == Finding::kBlocked) Remember(look.spot, place);
  if (look.finding == Finding::kGlimpsed) place.spot = look.spot;
  if (look.finding == Finding::kBlocked || look.finding == Finding::kGlimpsed) {
    place_ = std::move(place);
  }
  if (look.finding == Finding::kUnseen) place_ = WallPlace{};
  Advance(look.time_ns);
  if (look.counted != 0) {
    const uint64_t life_ns = booked_ns_ - start_ns_;
    cpu_ns_ = std::min(look.cpu_ns, life_ns);
    queued_ns_.reset();
    if (look.queued_ns != UINT64_MAX) queued_ns_ = std::min(look.queued_ns, life_ns);
    uncounted_cpu_ns_ = 0;
  }
  const bool due =
      look.counted != 0 && !had_last_look_ && booked_ns_ - settled_ns_ >= kShortestPeriodNs;
  if (due || stays_.size() >= kMostHeld) Settle(booked_ns_, false);
}

void WallLedger::AddRunning(uint64_t time_ns, Stack stack, uint64_t ticks,
                            std::string_view labels) {
  last_heard_ns_ = std::max(last_heard_ns_, time_ns);
  running_.push_back(
      {time_ns,
       ticks,
       {.stack = std::move(stack), .state = kRunning, .labels = std::string(labels)}});
  if (running_.size() >= kMostHeld) TakeRunning(UINT64_MAX);
}

// Books the time up to `time_ns` to the last finding.
void WallLedger::Advance(uint64_t time_ns) {
  const uint64_t passed_ns = Less(time_ns, booked_ns_);
  if (!place_) {
    uncounted_cpu_ns_ += passed_ns;
  } else if (!stays_.empty() && stays_.back().place == *place_ &&
             stays_.back().time_ns + stays_.back().seen_ns == booked_ns_) {
    stays_.back().seen_ns += passed_ns;
  } else {
    stays_.push_back({booked_ns_, passed_ns, *place_});
  }
  booked_ns_ += passed_ns;
}

void WallLedger::Remember(uint32_t spot, const WallPlace& place) {
  if (by_spot_.size() >= kMostSpots) by_spot_.clear();
  // A later wait at this spot may be for other work.
  (by_spot_[spot] = place).labels.clear();
}

const WallPlace& WallLedger::Resolve(const WallPlace& place) const {
  const auto known = place.spot != 0 ? by_spot_.find(place.spot) : by_spot_.end();
  return known != by_spot_.end() ? known->second : place;
}

void WallLedger::End(uint64_t time_ns) {
  Advance(time_ns);
  place_.reset();
  ended_ = true;
  Settle(booked_ns_, true);
}

void WallLedger::Finish(uint64_t seen_until_ns) {
  if (watched() && !ended_) {
    const bool stayed =
        seen_until_ns > booked_ns_ && seen_until_ns < last_heard_ns_ + kLongestSilenceNs;
    if (!had_last_look_ && stayed) Advance(seen_until_ns);
    Settle(booked_ns_, true);
  }
  TakeRunning(UINT64_MAX);
  if (!watched()) return;
  // A thread is always part of the way to its next sample, and that part is no loss.
  unsampled_ticks_ = Less((cpu_ns_ + uncounted_cpu_ns_) / interval_ns_, running_ticks_);
  const bool unmentioned = !emitted_ && !ended_ && unsampled_ticks_ == 0;
  Emit(start_ns_, unmentioned ? 1 : unsampled_ticks_, {.state = kRunning});
}

bool WallLedger::Shed() {
  if (watched() && !ended_) Settle(booked_ns_, false);
  TakeRunning(UINT64_MAX);
  stays_.shrink_to_fit();
  running_.shrink_to_fit();
  by_spot_.clear();
  last_stack_ = Stack();
  if (!place_ || (place_->stack.empty() && place_->labels.empty())) return false;
  place_.emplace(WallPlace{.dropped = true});
  return true;
}

size_t WallLedger::HeldBytes() const {
  size_t bytes = (place_ ? place_->Bytes() : 0) + last_stack_.capacity() * sizeof(uint32_t) +
                 (stays_.capacity() - stays_.size()) * sizeof(Stay) +
                 (running_.capacity() - running_.size()) * sizeof(Span);
  for (const Stay& stay : stays_) bytes += stay.place.Bytes();
  for (const Span& span : running_) bytes += span.place.Bytes();
  for (const auto& [spot, place] : by_spot_) bytes += place.Bytes();
  return bytes;
}

void WallLedger::Settle(uint64_t time_ns, bool last) {
  const std::vector<Span> running = TakeRunning(time_ns);
  const uint64_t used_ns = std::max(cpu_ns_ + uncounted_cpu_ns_, running_ticks_ * interval_ns_);
  const uint64_t off_ns = Less(time_ns - start_ns_, used_ns + runnable_.ns + blocked_.ns);
  uint64_t runnable_ns = std::min(off_ns, Less(queued_ns_.value_or(0), runnable_.ns));
  uint64_t blocked_ns = off_ns - runnable_ns;
  uint64_t seen_ns = 0;
  for (const Stay& stay : stays_) seen_ns += stay.seen_ns;

  uint64_t believed_ns = queued_ns_ && seen_ns != 0 ? blocked_ns : seen_ns;
  if (seen_ns == 0 && !last) believed_ns = kMostUnexplainedTicks * interval_ns_;
  runnable_ns += Less(blocked_ns, believed_ns);
  blocked_ns = std::min(blocked_ns, believed_ns);
  ShareRunnable(runnable_ns, running);
  ShareBlocked(blocked_ns, last);
  settled_ns_ = time_ns;
}

// Emits the samples up to that time, and returns them too.
std::vector<WallLedger::Span> WallLedger::TakeRunning(uint64_t until_ns) {
  const auto later = std::stable_partition(
      running_.begin(), running_.end(), [&](const Span& span) { return span.time_ns <= until_ns; });
  std::vector<Span> taken(std::move_iterator(running_.begin()), std::move_iterator(later));
  running_.erase(running_.begin(), later);
  for (const Span& span : taken) {
    Emit(span.time_ns, span.ticks, span.place);
    running_ticks_ += span.ticks;
  }
  return taken;
}

// A thread that runs loses its core where it runs. One that hardly does waits for it as it wakes.
void WallLedger::ShareRunnable(uint64_t ns, const std::vector<Span>& running) {
  uint64_t ticks = 0;
  for (const Span& span : running) ticks += span.ticks;
  for (const Span& span : running) {
    const uint64_t due = runnable_.Add(PartOf(ns, span.ticks, ticks), interval_ns_);
    Emit(std::max(settled_ns_, Less(span.time_ns, due * interval_ns_)), due,
         {.stack = span.place.stack, .state = kRunnable, .labels = span.place.labels});
  }
  if (!running.empty()) {
    last_stack_ = running.back().place.stack;
    return;
  }
  if (!stays_.empty()) last_stack_ = Resolve(stays_.back().place).stack;
  Emit(settled_ns_, runnable_.Add(ns, interval_ns_),
       {.stack = last_stack_,
        .state = kRunnable,
        .labels = stays_.empty() ? "" : stays_.back().place.labels});
}

void WallLedger::ShareBlocked(uint64_t ns, bool last) {
  uint64_t seen_ns = 0;
  for (const Stay& stay : stays_) seen_ns += stay.seen_ns;
  for (const Stay& stay : stays_) {
    const uint64_t due = blocked_.Add(PartOf(ns, stay.seen_ns, seen_ns), interval_ns_);
    // Where a thread is at the end is always told, however briefly it has been there.
    const bool is_present = last && place_ && &stay == &stays_.back();
    Emit(stay.time_ns, std::max<uint64_t>(due, is_present ? 1 : 0), Resolve(stay.place));
  }
  stays_.clear();
}

void WallLedger::Emit(uint64_t time_ns, uint64_t ticks, const WallPlace& place) {
  uint64_t most = std::max<uint64_t>(base::kNsPerSecond / interval_ns_, 1);
  for (uint64_t done = 0; done < ticks; done += most) {
    if (spans_.size() >= kMostShortSpans) most = ticks - done;
    spans_.push_back({time_ns + done * interval_ns_, std::min(most, ticks - done), place});
    emitted_ = true;
  }
}

std::vector<WallLedger::Span> WallLedger::TakeSpans() { return std::exchange(spans_, {}); }

}  // namespace hotwick::recorder
