#include "agent/core/wall_sampler.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "agent/core/look_budget.h"
#include "agent/core/process_memory.h"
#include "agent/core/round_blocks.h"
#include "agent/core/task_files.h"
#include "agent/core/task_list.h"
#include "agent/core/watched_thread.h"
#include "agent/signal/rates.h"
#include "base/hash.h"

namespace hotwick::agent {
namespace {

using base::kNsPerMs;
using Outcome = WatchedThread::Outcome;

// Time is cut into slots, and a round happens at a random moment of each. A thread's slots are
// grouped into strides; it is looked at in a random round of each, and what is found stands for the
// whole stride. No length depends on what that look finds.
constexpr uint32_t kLongestStride = 32;
constexpr uint64_t kLongestStrideNs = 200 * kNsPerMs;
// A stride has one more slot for each so many threads.
constexpr size_t kThreadsPerRound = 32;
// In a crowd, the threads that keep returning to one wait share a look in each such time, since
// each of those costs a copy and tells nothing new.
constexpr uint64_t kRegularsPeriodNs = 2 * kNsPerMs;
constexpr uint32_t kLongestRegularStride = 256;
constexpr uint64_t kLongestRegularStrideNs = 2 * base::kNsPerSecond;
constexpr uint64_t kLoadPeriodNs = 250 * kNsPerMs;
constexpr uint64_t kLongestSlotNs = 2 * base::kNsPerSecond;
// Counts cost a file each. Those of a thread's last moments are lost with it.
constexpr uint64_t kCountPeriodNs = 20 * kNsPerMs;

constinit std::atomic<bool> g_look_lost = false;

class WallSampler final : public EventWatcher {
 public:
  explicit WallSampler(const WatchContext& context) : context_(context) {}

  std::string_view Start() override {
    if (CanSeeThreads()) return {};
    return "it cannot read /proc/self/task/*/syscall, which shows where its threads wait; mount "
           "its own /proc, and start it without setuid or file capabilities";
  }

  uint64_t Poll() override {
    slot_starts_[round_ % slot_starts_.size()] = slot_start_ns_;
    if (g_look_lost.exchange(false)) {
      for (Entry& entry : entries_) entry.thread.Forget();
    }
    const uint64_t listed_ns = listed_ns_;
    if (round_ >= listing_round_) {
      FindThreads();
      listing_round_ = Blocks().SharedRoundAfter(round_);
    }
    LookAtDue(listed_ns, kCountPeriodNs * longest_stride_);
    ++round_;
    return PlanNextRound();
  }

  void Finish() override {
    slot_starts_[round_ % slot_starts_.size()] = slot_start_ns_;
    // Slots that were planned may not have begun.
    const uint64_t now_ns = Now();
    for (uint64_t& start_ns : slot_starts_) start_ns = std::min(start_ns, now_ns);
    const uint64_t listed_ns = listed_ns_;
    FindThreads();
    for (Entry& entry : entries_) LookNow(entry);
    LookAtDue(listed_ns, 0);
    if (2 * slowed_ns_ > Now() - started_ns_) {
      context_.Note(
          "To keep its cost low, hotwick looked at blocked threads less than half as often as was "
          "asked; weights keep the totals right.");
    }
  }

 private:
  struct Entry {
    WatchedThread thread;
    uint64_t first_round;  // Of its stride.
    uint64_t due_round;
    uint32_t stride = 1;  // As wanted.
    uint32_t rounds = 1;  // As fitted to the blocks.
    uint64_t regular_until_ns = 0;
  };

  // Unix time that is never set back or forward.
  uint64_t Now() const { return started_ns_ + (base::MonotonicNs() - started_monotonic_ns_); }
  uint64_t RandomBelow(uint64_t limit) { return base::Hash(++random_) % limit; }
  RoundBlocks Blocks() const { return {std::max(longest_stride_ / 2, 1U), started_ns_}; }

  void LookNow(Entry& entry) const {
    entry.first_round = std::min(entry.first_round, round_);
    entry.due_round = round_;
  }

  void FindThreads() {
    const uint64_t listed_ns = std::exchange(listed_ns_, Now());
    if (!std::exchange(list_is_stale_, false) && list_.IsCurrent()) return;
    const auto tid_of = [](const Entry& entry) { return entry.thread.tid(); };
    const std::span<const uint32_t> tids = list_.Read();
    for (Entry& entry : entries_) {
      if (!tids.empty() && !std::ranges::binary_search(tids, tid_of(entry))) LookNow(entry);
    }
    const size_t known = entries_.size();
    for (const uint32_t tid : tids) {
      if (std::ranges::binary_search(entries_.view().first(known), tid, {}, tid_of)) continue;
      if (!entries_.Push({{tid, listed_ns}, round_, round_})) break;
    }
    if (!std::ranges::is_sorted(entries_, {}, tid_of)) std::ranges::sort(entries_, {}, tid_of);
  }

  void LookAtDue(uint64_t listed_ns, uint64_t count_period_ns) {
    WatchedThread::Occasion occasion{.memory = memory_.route(),
                                     .folder = list_.folder(),
                                     .listed_ns = listed_ns,
                                     .count_period_ns = count_period_ns};
    size_t kept = 0;
    size_t regulars = 0;
    next_round_ = listing_round_;
    for (Entry& entry : entries_) {
      if (entry.due_round == round_ && !Look(entry, occasion)) continue;
      next_round_ = std::min(next_round_, entry.due_round);
      if (entry.regular_until_ns > slot_start_ns_) ++regulars;
      if (Entry& place = entries_[kept++]; &place != &entry) place = entry;
    }
    // A thread that ended in the middle of a listing may have hidden another.
    list_is_stale_ |= kept < entries_.size();
    entries_.Truncate(kept);
    regulars_ = regulars;
  }

  // False when the thread has ended.
  bool Look(Entry& entry, WatchedThread::Occasion& occasion) {
    // The last looks share one time, so that all threads' totals end together.
    if (occasion.count_period_ns != 0 || occasion.now_ns == 0) occasion.now_ns = Now();
    occasion.since_ns = slot_starts_[entry.first_round % slot_starts_.size()];
    const auto outcome = entry.thread.Look(occasion);
    entry.first_round += entry.rounds;
    if (entry.first_round <= round_) entry.first_round = round_ + 1;
    entry.stride = NextStride(entry.stride, outcome);
    if (outcome == Outcome::kMoved) entry.regular_until_ns = 0;
    if (outcome == Outcome::kReturned) {
      entry.regular_until_ns = occasion.now_ns + 2 * kLongestRegularStrideNs;
    }
    entry.rounds = Blocks().Fit(entry.first_round, entry.stride);
    entry.due_round = Blocks().RoundIn(entry.first_round, entry.rounds, base::Hash(++random_));
    return outcome != Outcome::kEnded;
  }

  uint32_t NextStride(uint32_t stride, Outcome outcome) const {
    if (outcome == Outcome::kReturned && longest_stride_ > 1 && stride >= longest_stride_) {
      const uint64_t ns = std::min(regulars_ * kRegularsPeriodNs, kLongestRegularStrideNs);
      return static_cast<uint32_t>(
          std::clamp<uint64_t>(ns / slot_ns_, longest_stride_, kLongestRegularStride));
    }
    return std::clamp(outcome == Outcome::kMoved ? stride / 2 : 2 * stride, 1U, longest_stride_);
  }

  void UpdateShare(uint64_t now_ns) {
    if (now_ns - load_read_ns_ < kLoadPeriodNs) return;
    const uint64_t cpu_ns = base::ClockNs(CLOCK_PROCESS_CPUTIME_ID);
    const auto used = static_cast<double>(cpu_ns - std::exchange(process_cpu_ns_, cpu_ns));
    const auto passed = static_cast<double>(now_ns - std::exchange(load_read_ns_, now_ns));
    share_ = LookShare(used / passed, context_.interval_ns);
  }

  void SkipEmptyRounds() {
    for (slots_ = 1; round_ < next_round_; ++round_, ++slots_) {
      slot_starts_[round_ % slot_starts_.size()] = slot_start_ns_;
      slot_start_ns_ += slot_ns_;
    }
  }

  // Returns the time until it.
  uint64_t PlanNextRound() {
    const uint64_t cpu_ns = base::ClockNs(CLOCK_THREAD_CPUTIME_ID);
    const uint64_t cost_ns = cpu_ns - std::exchange(cpu_ns_, cpu_ns);
    // The first round takes every stack, which says nothing of the later ones.
    for (uint64_t slot = 0; round_ > 1 && slot < slots_; ++slot) {
      round_cost_ns_ = (15 * round_cost_ns_ + cost_ns / slots_) / 16;
    }
    const uint64_t now_ns = Now();
    slot_start_ns_ = std::max(slot_start_ns_ + slot_ns_, now_ns);
    UpdateShare(now_ns);
    const auto affordable_ns = static_cast<uint64_t>(static_cast<double>(round_cost_ns_) / share_);
    const uint64_t wanted_ns =
        SlowdownOf(Rate::kWall) * std::max(context_.interval_ns, affordable_ns);
    slot_ns_ = std::max(context_.interval_ns, std::min(wanted_ns, kLongestSlotNs));
    SkipEmptyRounds();
    if (slot_ns_ > 2 * context_.interval_ns) slowed_ns_ += slots_ * slot_ns_;
    // A smaller share stretches strides as it does slots, or each round would only grow dearer.
    const auto stride_ns = SlowdownOf(Rate::kWall) *
                           static_cast<uint64_t>(kLongestStrideNs * (kMostLookShare / share_));
    const uint64_t wanted = std::min(entries_.size() / kThreadsPerRound, stride_ns / slot_ns_);
    longest_stride_ = static_cast<uint32_t>(std::clamp<uint64_t>(wanted, 1, kLongestStride));
    return slot_start_ns_ + RandomBelow(slot_ns_) - now_ns;
  }

  const WatchContext& context_;
  const uint64_t started_ns_ = base::UnixNs();
  const uint64_t started_monotonic_ns_ = base::MonotonicNs();
  uint64_t random_ = started_ns_;
  ProcessMemory memory_;

  TaskList list_;
  uint64_t listed_ns_ = 0;
  bool list_is_stale_ = false;
  base::Array<Entry> entries_{TaskList::kMaxThreads};  // By tid.

  uint64_t round_ = 0;
  uint64_t next_round_ = 0;  // The first with something to do.
  uint64_t listing_round_ = 0;
  uint64_t slots_ = 1;  // Since the last round that was held.
  std::array<uint64_t, 2 * kLongestRegularStride> slot_starts_{};  // Of the last rounds.
  uint64_t slot_start_ns_ = started_ns_;
  uint64_t slot_ns_ = 0;
  uint32_t longest_stride_ = 1;
  size_t regulars_ = 0;
  uint64_t cpu_ns_ = 0;
  uint64_t round_cost_ns_ = 0;
  uint64_t slowed_ns_ = 0;

  uint64_t load_read_ns_ = started_ns_;
  uint64_t process_cpu_ns_ = base::ClockNs(CLOCK_PROCESS_CPUTIME_ID);
  double share_ = kMostLookShare;
};

}  // namespace

std::unique_ptr<EventWatcher> NewWallSampler(const WatchContext& context) {
  return std::make_unique<WallSampler>(context);
}

void OnLookLost() { g_look_lost.store(true); }

}  // namespace hotwick::agent
