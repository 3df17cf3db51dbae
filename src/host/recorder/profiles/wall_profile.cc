#include "host/recorder/profiles/wall_profile.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/clock.h"
#include "host/recorder/profiles/labels.h"
#include "host/recorder/profiles/wait_states.h"
#include "wire/event_records.h"

namespace hotwick::recorder {
namespace {

using base::kNsPerSecond;

// The last of an ended thread's CPU time comes within this.
constexpr uint64_t kPatienceNs = 5 * kNsPerSecond;
constexpr size_t kMostLooksHeld = 1 << 17;
constexpr size_t kMostLookBytes = size_t{64} << 20;
constexpr size_t kMostLedgerBytes = size_t{128} << 20;
constexpr size_t kMostThreads = 4 * ThreadTable::kMaxThreads;

}  // namespace

WallProfile::WallProfile(recording::Writer& writer, FrameCatalog& frames, ThreadCatalog& threads,
                         uint64_t interval_ns)
    : writer_(writer),
      frames_(frames),
      catalog_(threads),
      interval_ns_(interval_ns),
      start_ns_(base::UnixNs()) {}

void WallProfile::AddLook(wire::LookRecord look, std::string_view frames, std::string_view labels) {
  if (look.finding > wire::Finding::kGlimpsed || look.tid >= wire::kVirtualThreads) return;
  // Times become events, one for each second, so the target may not make them up.
  const uint64_t earliest_ns = start_ns_ - kPatienceNs;
  look.time_ns = std::max(earliest_ns, std::min(look.time_ns, base::UnixNs() + kPatienceNs));
  look.since_ns = std::clamp(look.since_ns, earliest_ns, look.time_ns);
  auto known = indexes_.find(look.tid);
  if (known == indexes_.end() || look.sequence == 0) {
    if (indexes_.size() >= kMostThreads) return drops_.Add(Drops::kWallRecords);
    known = indexes_.insert_or_assign(look.tid, catalog_.IndexOf(look.tid, look.time_ns)).first;
  }
  WallPlace place{.labels = std::string(labels)};
  const bool whole = look.finding == wire::Finding::kBlocked;
  if (whole) place.stack = frames_.StackOf(frames, look.truncated != 0);
  if (whole || look.finding == wire::Finding::kGlimpsed) {
    place.state = StateOfWait(look.system_call, place.stack, writer_);
    place.system_call = NameOfSystemCall(look.system_call);
  }
  look_bytes_ += place.Bytes();
  looks_.push_back({look, known->second, std::move(place)});
  if (looks_.size() >= kMostLooksHeld || look_bytes_ >= kMostLookBytes) BookLooks(UINT64_MAX);
}

void WallProfile::AddRunning(uint32_t thread, uint64_t time_ns, const Stack& stack, uint64_t ticks,
                             std::string_view labels) {
  Thread* found = ThreadAt(thread);
  if (found == nullptr || found->ours) return;
  Thread& known = *found;
  // No thread has used more than the recording has lasted.
  const uint64_t most =
      (std::max(base::UnixNs(), start_ns_) - start_ns_ + kPatienceNs) / interval_ns_;
  ticks = std::min(ticks, most + 1 - std::min(known.claimed_ticks, most + 1));
  if (ticks == 0) return;
  known.claimed_ticks += ticks;
  known.ledger.AddRunning(time_ns, stack, ticks, labels);
  Write(thread, known.ledger.TakeSpans());
  Charge(sizeof(WallPlace) + stack.size() * sizeof(uint32_t) + labels.size());
}

void WallProfile::OnBatchEnd(uint64_t time_ns) {
  batch_ns_ = time_ns;
  BookLooks(time_ns);
  for (auto entry = threads_.begin(); entry != threads_.end();) {
    auto& [index, thread] = *entry;
    const WallLedger& ledger = thread.ledger;
    const bool done = !thread.ours && (ledger.ended() || !ledger.watched()) &&
                      ledger.last_heard_ns() + kPatienceNs < time_ns;
    if (done) Close(index, thread, 0);
    entry = done ? threads_.erase(entry) : std::next(entry);
  }
}

void WallProfile::Finish() {
  BookLooks(UINT64_MAX);
  const uint64_t end_ns = std::min(batch_ns_, base::UnixNs());
  for (auto& [index, thread] : threads_) Close(index, thread, end_ns);
  threads_.clear();
  // What is left was used by threads that came and went between two looks.
  if (unowned_ticks_ <= explained_ticks_) return;
  Write(catalog_.IndexOfNoThread(),
        {{start_ns_, unowned_ticks_ - explained_ticks_, {.state = "running"}}});
}

bool WallProfile::IsOurs(uint32_t thread) const {
  const auto known = threads_.find(thread);
  return known != threads_.end() && known->second.ours;
}

WallProfile::Thread* WallProfile::ThreadAt(uint32_t index) {
  if (threads_.size() >= kMostThreads && !threads_.contains(index)) {
    drops_.Add(Drops::kWallRecords);
    return nullptr;
  }
  return &threads_.try_emplace(index, Thread{WallLedger(interval_ns_)}).first->second;
}

void WallProfile::Charge(size_t bytes) {
  // A ledger makes up to four copies of a stack.
  if ((uncounted_bytes_ += bytes) < kMostLedgerBytes / 8) return;
  uncounted_bytes_ = 0;
  size_t held = 0;
  for (const auto& [index, thread] : threads_) held += thread.ledger.HeldBytes();
  if (held <= kMostLedgerBytes) return;
  for (auto& [index, thread] : threads_) {
    if (thread.ledger.Shed()) drops_.Add(Drops::kWallStacks);
    Write(index, thread.ledger.TakeSpans());
  }
}

void WallProfile::BookLooks(uint64_t before_ns) {
  std::ranges::sort(looks_, {}, [](const Look& look) {
    return std::tie(look.record.time_ns, look.record.sequence);
  });
  // The agent's clock and the batches' part ways when the time of day is set.
  for (Look& look : std::exchange(looks_, {})) {
    if (look.record.time_ns < before_ns || std::exchange(look.overdue, true)) {
      const size_t bytes = look.place.Bytes();
      look_bytes_ -= bytes;
      Book(look);
      Charge(bytes);
    } else {
      looks_.push_back(std::move(look));
    }
  }
}

void WallProfile::Book(Look& look) {
  Thread* found = ThreadAt(look.thread);
  if (found == nullptr) return;
  Thread& thread = *found;
  thread.own_tid = look.record.tid;
  if (thread.ledger.ended()) Close(look.thread, thread, 0);
  if (look.record.finding == wire::Finding::kOurs) thread = {WallLedger(interval_ns_), 0, true};
  if (thread.ours) return;
  thread.ledger.AddLook(look.record, std::move(look.place));
  Write(look.thread, thread.ledger.TakeSpans());
}

void WallProfile::Close(uint32_t index, Thread& thread, uint64_t seen_until_ns) {
  thread.ledger.Finish(seen_until_ns);
  Write(index, thread.ledger.TakeSpans());
  // Each of the agent's threads was part of the way to a sample.
  explained_ticks_ += thread.ours ? 1 : thread.ledger.unsampled_ticks();
  thread.ledger = WallLedger(interval_ns_);
  const auto known = indexes_.find(thread.own_tid);
  if (known != indexes_.end() && known->second == index) indexes_.erase(known);
}

void WallProfile::Write(uint32_t thread, const std::vector<WallLedger::Span>& spans) {
  for (const auto& [time_ns, ticks, place] : spans) {
    const std::string_view marker =
        place.dropped ? recording::kDroppedFrame : recording::kUnsampledFrame;
    writer_.AddEvent({.kind = recording::EventKind::kWall,
                      .time_ns = time_ns,
                      .duration_ns = ticks * interval_ns_,
                      .weight = ticks,
                      .thread = thread,
                      .labels = LabelsIndex(writer_, place.labels)},
                     {place.state, place.system_call},
                     place.stack.empty() ? Stack{MarkerFrame(writer_, marker)} : place.stack);
  }
}

}  // namespace hotwick::recorder
