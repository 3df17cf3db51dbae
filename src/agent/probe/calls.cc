#include "agent/probe/calls.h"

#include <pthread.h>

#include <algorithm>
#include <cerrno>

#include "agent/probe/evaluator.h"
#include "agent/probe/followed_calls.h"
#include "agent/probe/session.h"
#include "agent/probe/state.h"
#include "agent/probe/ticks.h"
#include "agent/probe/value_writer.h"
#include "agent/signal/handler.h"
#include "base/futex.h"

namespace hotwick::agent::probes {

constinit State g_state;

namespace {

using wire::HitKind;

// The low bits of a call's start. The rest are its time.
constexpr unsigned kTimingBits = 2;
constexpr uint64_t kTimed = 1;
constexpr uint64_t kUntimed = 2;
constexpr uint64_t kTimedForMany = 3;

class KeptErrno {
 public:
  KeptErrno() = default;
  KeptErrno(const KeptErrno&) = delete;
  KeptErrno& operator=(const KeptErrno&) = delete;
  ~KeptErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

// Without a system call: the id of a thread's CPU clock has its tid in it. 0 if that fails.
uint32_t OwnTid() {
  constexpr int kClockKindBits = 3;
  clockid_t clock = 0;
  return pthread_getcpuclockid(pthread_self(), &clock) == 0 ? ~(clock >> kClockKindBits) : 0;
}

// A call can fit between two steps of the counter, but in a recording 0 means "not timed".
uint64_t NsOf(uint64_t ticks) {
  const auto ns = static_cast<uint64_t>(static_cast<double>(ticks) * g_state.ns_per_tick);
  return std::max<uint64_t>(ns, 1);
}

// Two cores' counters may be a few ticks apart.
uint64_t TicksSince(uint64_t start) {
  return std::max<int64_t>(static_cast<int64_t>(Ticks() - start), 1);
}

// True one time in kThinning. A race only repeats a throw.
bool IsChosen(Shard& shard) {
  const uint64_t dice = shard.dice.load(std::memory_order_relaxed) * 6364136223846793005 + 1;
  shard.dice.store(dice, std::memory_order_relaxed);
  return dice > UINT64_MAX - UINT64_MAX / wire::kThinning;
}

bool HasTokens() { return g_state.tokens.load(std::memory_order_relaxed) > 0; }

// A hit that has no condition and cannot be shown needs no look at its frame.
bool NeedsFrame(Shard& shard) {
  if (g_state.has_condition || HasTokens() || g_state.plan.kind == wire::ProbeKind::kInject) {
    return true;
  }
  shard.Add(shard.taken);
  shard.Add(shard.limited);
  return false;
}

// Multiples of the golden ratio spread evenly, and fall in step with no period of the program's.
bool IsInShare() {
  constexpr uint64_t kGolden = 0x9e3779b97f4a7c15;
  const uint32_t share = g_state.plan.fault.share;
  if (share >= wire::kWholeShare) return true;
  return (((g_state.offers.fetch_add(1) + 1) * kGolden >> 32) * wire::kWholeShare >> 32) < share;
}

// False for a hit past the limit. The last one within it turns the probe off.
bool TakeFromLimit() {
  const uint64_t limit = g_state.plan.limit;
  if (limit == 0) return true;
  const uint64_t number = g_state.hits.fetch_add(1) + 1;
  if (number == limit) TurnOff();
  return number <= limit;
}

// One pass of a probe that has come as far as its frame.
class Pass {
 public:
  Pass(SiteId site, const wire::HitRecord& record, ProbedFrame& frame)
      : shard_(g_state.ShardOf(site)),
        record_(record),
        frame_(frame),
        members_(frame.inspector()),
        evaluator_(g_state.plan, frame, members_, record.duration_ns) {
    record_.site = IndexOf(site);
  }

  // Only some are timed, and stand for the others.
  Verdict Run() {
    // A longer one was preempted, or stopped for a collection.
    constexpr double kLongestNs = 200'000;
    if (!IsChosen(shard_)) return Decide();
    const uint64_t start = Ticks();
    const Verdict verdict = Decide();
    const auto longest = static_cast<uint64_t>(kLongestNs / g_state.ns_per_tick);
    shard_.Add(shard_.spent_ticks, wire::kThinning * std::min(TicksSince(start), longest));
    return verdict;
  }

  bool posted() const { return posted_; }

 private:
  Verdict Decide() {
    if (g_state.has_condition) {
      const Value answer = evaluator_.Run(g_state.plan.condition);
      if (frame_.wants_another_try()) return Verdict::kAgain;
      if (answer.kind != Value::Kind::kBool) return Doubt(answer);
      if (answer.integer == 0) return Verdict::kPassed;
    }
    return Take();
  }

  Verdict Doubt(const Value& answer) {
    shard_.Add(shard_.undecided);
    auto none = State::Doubt::kNone;
    if (g_state.doubt.load() == none &&
        g_state.doubt.compare_exchange_strong(none, State::Doubt::kWriting)) {
      g_state.doubt_reason = {};
      g_state.doubt_reason.Set(!answer.missing()     ? "its value is neither true nor false"
                               : answer.text.empty() ? "a value cannot be read"
                                                     : answer.text);
      g_state.doubt.store(State::Doubt::kWritten);
    }
    return Verdict::kPassed;
  }

  // The limit is of faults that are made, and otherwise of hits that are shown.
  [[gnu::noinline]] Verdict Take() {
    const bool is_fault = record_.kind == HitKind::kFault;
    if (is_fault && !IsInShare()) return Verdict::kPassed;
    const bool shown = HasTokens();
    ValueWriter writer(members_);
    if (shown) WriteValues(writer);
    if (frame_.wants_another_try()) {
      if (is_fault) g_state.offers.fetch_sub(1);
      return Verdict::kAgain;
    }
    if ((shown || is_fault) && !TakeFromLimit()) return Verdict::kPassed;
    shard_.Add(shard_.taken);
    if (shown) {
      g_state.tokens.fetch_sub(1, std::memory_order_relaxed);
      record_.value_bytes = static_cast<uint16_t>(writer.bytes().size());
      posted_ = TakeRepeatedSample({SampleUse::kHit, {wire::BytesOf(record_), writer.bytes()}},
                                   OwnTid(), *g_state.stacks);
    }
    if (!posted_) shard_.Add(shown ? shard_.dropped : shard_.limited);
    // The walker frees a followed call's slot, and tells the recorder that the limit is reached.
    if (record_.steps != 0 || (!Live() && !is_fault)) g_handler.lanes.RingBell();
    return Verdict::kTaken;
  }

  void WriteValues(ValueWriter& writer) {
    const wire::ProbePlan& plan = g_state.plan;
    switch (record_.kind) {
      case HitKind::kLine:
        for (size_t index = 0; index < plan.output_count; ++index) {
          writer.Write(evaluator_.Run(plan.outputs[index]), plan.output_count - index - 1);
        }
        return;
      case HitKind::kRead:
        return writer.Write(frame_.FieldValue());
      case HitKind::kWrite:
        writer.Write(frame_.FieldValue(), 1);
        return WriteIfAny(writer, frame_.OldFieldValue());
      case HitKind::kFault:
        return writer.WriteArguments(frame_, 0);
      default:
        break;
    }
    writer.WriteArguments(frame_, 1);
    const Value exception = frame_.Exception();
    const bool threw = !exception.missing() || !exception.text.empty();
    if (threw) record_.kind = HitKind::kThrew;
    WriteIfAny(writer, threw ? exception : frame_.Result());
  }

  static void WriteIfAny(ValueWriter& writer, const Value& value) {
    if (!value.missing() || !value.text.empty()) writer.Write(value);
  }

  Shard& shard_;
  wire::HitRecord record_;
  ProbedFrame& frame_;
  Members members_;
  Evaluator evaluator_;
  bool posted_ = false;
};

Verdict Report(SiteId site, const wire::HitRecord& record, ProbedFrame& frame) {
  const SiteUse use(site);
  if (!use) return Verdict::kPassed;
  const KeptErrno kept;
  return Pass(site, record, frame).Run();
}

}  // namespace

// A session's end clears the generation and then waits for the counts, so one side sees the other.
SiteUse::SiteUse(SiteId site) : held_(g_state.IsLive(site)) {
  if (!held_) return;
  std::atomic<uint32_t>& count = g_state.users[ShardAt(this)].count;
  count.fetch_add(1);
  held_ = g_state.generation.load() == static_cast<uint32_t>(site) >> State::kIndexBits;
  if (!held_) count.fetch_sub(1);
}

SiteUse::~SiteUse() {
  if (held_) g_state.users[ShardAt(this)].count.fetch_sub(1);
}

uint64_t BeginCall() { return Ticks() << kTimingBits | kTimed; }

uint64_t BeginCallAt(SiteId site) {
  if (!g_state.IsLive(site)) return BeginCall();
  Shard& shard = g_state.ShardOf(site);
  if (!shard.thinned.load(std::memory_order_relaxed)) return BeginCall();
  return IsChosen(shard) ? Ticks() << kTimingBits | kTimedForMany : kUntimed;
}

bool CountIfUntimed(SiteId site, uint64_t start) {
  if (start != kUntimed) return false;
  if (!g_state.IsLive(site)) return true;
  Shard& shard = g_state.ShardOf(site);
  shard.Add(shard.untimed);
  return true;
}

void CountError(SiteId site) {
  if (!g_state.IsLive(site)) return;
  Shard& shard = g_state.ShardOf(site);
  shard.Add(shard.errors);
}

uint64_t FinishCall(SiteId site, uint64_t start, bool failed) {
  if (CountIfUntimed(site, start)) {
    if (failed) CountError(site);
    return 0;
  }
  const uint64_t ticks = TicksSince(start >> kTimingBits);
  if (!g_state.IsLive(site)) return 0;
  Shard& shard = g_state.ShardOf(site);
  const uint64_t weight = (start & kTimedForMany) == kTimedForMany ? wire::kThinning : 1;
  if (weight != 1) shard.untimed.fetch_sub(weight - 1);
  uint64_t longest = shard.max_ticks.load(std::memory_order_relaxed);
  while (ticks > longest && !shard.max_ticks.compare_exchange_weak(longest, ticks)) {
  }
  if (failed) shard.errors.fetch_add(1);
  shard.Add(shard.buckets[wire::BucketOf(ticks)], weight);
  return ticks >= g_state.slower_than_ticks && NeedsFrame(shard) ? ticks : 0;
}

Verdict ReportCall(SiteId site, uint64_t duration, ProbedFrame& frame) {
  return Report(site, {.duration_ns = NsOf(duration), .kind = HitKind::kReturned}, frame);
}

void Charge(SiteId site, uint64_t ns) {
  if (!g_state.IsLive(site)) return;
  Shard& shard = g_state.ShardOf(site);
  shard.Add(shard.spent_ticks,
            static_cast<uint64_t>(static_cast<double>(ns) / g_state.ns_per_tick));
}

bool Wanted(SiteId site) {
  if (!g_state.IsLive(site)) return false;
  Shard& shard = g_state.ShardOf(site);
  shard.Add(shard.untimed);
  return NeedsFrame(shard);
}

Verdict ReportLine(SiteId site, ProbedFrame& frame) {
  return Report(site, {.kind = HitKind::kLine}, frame);
}

Verdict ReportAccess(SiteId site, bool write, ProbedFrame& frame) {
  return Report(site, {.kind = write ? HitKind::kWrite : HitKind::kRead}, frame);
}

Verdict DecideFault(SiteId site, ProbedFrame& frame) {
  return Report(site, {.kind = HitKind::kFault}, frame);
}

// The fault that reaches the limit turns the probe off, and is still to be made in full.
void Delay(SiteId site) {
  const KeptErrno kept;
  const uint32_t session = static_cast<uint32_t>(site) >> State::kIndexBits;
  const uint64_t end = base::MonotonicNs() + g_state.plan.fault.delay_ns;
  g_state.delayed.fetch_add(1);
  for (uint64_t now = 0; g_state.session.load() == session && (now = base::MonotonicNs()) < end;) {
    base::FutexWait(g_state.session, session, end - now);
  }
  g_state.delayed.fetch_sub(1);
}

uint32_t BeginStep(SiteId site) {
  if (!g_state.IsLive(site)) return 0;
  Shard& shard = g_state.ShardOf(site);
  shard.Add(shard.untimed);
  return HasTokens() ? Follow(static_cast<uint32_t>(site)) : 0;
}

Verdict EndStep(uint32_t token, ProbedFrame& frame) {
  const FollowedCall call = FindFollowed(token);
  const uint64_t ticks = call.ticks != 0 ? call.ticks : TicksSince(call.start);
  const auto site = static_cast<SiteId>(call.site);
  const SiteUse use(site);
  if (!use || ticks < g_state.slower_than_ticks) {
    Unfollow(token);
    return Verdict::kPassed;
  }
  const KeptErrno kept;
  Pass pass(site, {.duration_ns = NsOf(ticks), .steps = token, .kind = HitKind::kReturned}, frame);
  const Verdict verdict = pass.Run();
  if (verdict != Verdict::kAgain && !pass.posted()) Unfollow(token);
  return verdict;
}

}  // namespace hotwick::agent::probes
