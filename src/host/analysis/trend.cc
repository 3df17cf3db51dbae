#include "host/analysis/trend.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <optional>

#include "base/clock.h"

namespace hotwick::analysis {
namespace {

using Lives = std::span<const Life>;

constexpr double kStartUpShare = 0.2;      // Of the period.
constexpr double kLeastGrowthShare = 0.2;  // Of the period.
constexpr uint64_t kHugeObject = uint64_t{1} << 20;
using base::kNsPerSecond;

double Ratio(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

uint64_t Scale(uint64_t bytes, double factor) {
  return static_cast<uint64_t>(std::min(static_cast<double>(bytes) * factor, 0x1p62));
}

double ShareOfTime(const Period& period, uint64_t time_ns) {
  return Ratio(Elapsed(period.from_ns, time_ns), Elapsed(period.from_ns, period.to_ns));
}

uint64_t GarbageUntil(const Period& period, uint64_t time_ns) {
  const auto after =
      std::ranges::upper_bound(period.garbage, time_ns, {}, &Period::Garbage::time_ns);
  return after == period.garbage.begin() ? 0 : after[-1].bytes;
}

struct Cohort {
  uint64_t weight = 0;
  uint64_t live_bytes = 0;
  uint64_t live_samples = 0;

  double survival() const { return Ratio(live_bytes, weight); }
};

// Those between two shares of all the bytes, in the order of their births.
Cohort Slice(Lives lives, double from, double to) {
  uint64_t total = 0;
  for (const Life& life : lives) total += life.weight;
  Cohort cohort;
  uint64_t before = 0;
  for (const Life& life : lives) {
    const double middle = Ratio(before + life.weight / 2, total);
    before += life.weight;
    if (middle < from || middle >= to) continue;
    cohort.weight += life.weight;
    cohort.live_bytes += life.live_bytes;
    cohort.live_samples += life.live_bytes != 0 ? 1 : 0;
  }
  return cohort;
}

// In a leak an old object is as likely to be live as a young one, even if only a few of the site's
// objects leak. In anything bounded, the old have made room.
bool OldOnesStay(Lives lives) {
  const auto keeps_up = [](const Cohort& older, const Cohort& younger, double share) {
    return younger.live_samples < 3 || older.survival() >= share * younger.survival();
  };
  const Cohort all = Slice(lives, 0, 1);
  const Cohort oldest = Slice(lives, 0, 0.25);
  const Cohort middle = Slice(lives, 0.25, 0.75);
  // Where most die, a few old survivors may be chance.
  if (all.survival() < 0.75 && oldest.live_samples < 5) return false;
  // A queue that holds its objects for most of the period has lost only the very first.
  if (all.live_samples >= 16 * 10 && !keeps_up(Slice(lives, 0, 1.0 / 16), all, 0.1)) return false;
  return keeps_up(oldest, middle, 0.55) && keeps_up(middle, Slice(lives, 0.75, 1), 0.3);
}

// When the live bytes were born, without the stragglers at either end.
struct Births {
  uint64_t early_ns = 0;  // A tenth came before.
  uint64_t late_ns = 0;   // A tenth came after.
  uint64_t last_ns = 0;   // But for the last two samples, which may only have been in use.
  uint64_t bytes = 0;
  uint64_t bytes_between = 0;

  uint64_t span_ns() const { return late_ns - early_ns; }
};

Births FindBirths(Lives live) {
  Births births{.last_ns = live[live.size() - (live.size() > 30 ? 3 : 1)].born_ns};
  for (const Life& life : live) births.bytes += life.live_bytes;
  uint64_t before = 0;
  for (const Life& life : live) {
    const double share = Ratio(before, births.bytes);
    before += life.live_bytes;
    if (share >= 0.9) break;
    births.late_ns = life.born_ns;
    births.bytes_between += life.live_bytes;
    if (share > 0.1) continue;
    births.early_ns = life.born_ns;
    births.bytes_between = 0;
  }
  return births;
}

// A slow start may take longer, but it ends before the program's work begins.
bool IsInStartUp(uint64_t time_ns, const Period& period) {
  const double work = Ratio(GarbageUntil(period, time_ns), GarbageUntil(period, period.to_ns));
  return period.has_start_up && ShareOfTime(period, time_ns) < (work < 0.05 ? 0.5 : kStartUpShare);
}

bool GrewForLong(Lives live, const Births& births, const Period& period) {
  constexpr size_t kSteps = 8;
  std::bitset<kSteps> steps;
  for (const Life& life : live) {
    if (life.born_ns < births.early_ns || life.born_ns > births.late_ns) continue;
    const double share = Ratio(life.born_ns - births.early_ns, births.span_ns());
    steps.set(std::min<size_t>(Scale(kSteps, share), kSteps - 1));
  }
  if (steps.count() < 3) return false;
  const double least = 0.8 * kLeastGrowthShare;  // The births span eight tenths of the growth.
  if (Ratio(births.span_ns(), Elapsed(period.from_ns, period.to_ns)) >= least) return true;
  const uint64_t work =
      GarbageUntil(period, births.late_ns) - GarbageUntil(period, births.early_ns);
  return births.span_ns() >= kNsPerSecond / 2 && work >= 4 * births.bytes &&
         Ratio(work, GarbageUntil(period, period.to_ns)) >= least;
}

// Without a walk, garbage that was promoted looks live until the old generation is collected. It
// is a sliver of what its site allocates, or most of its kind have died meanwhile.
bool MayBeOldGarbage(Lives lives, uint64_t live_bytes) {
  uint64_t allocated = 0;
  uint64_t died_old = 0;
  for (const Life& life : lives) {
    allocated += life.weight;
    if (life.survived && life.dead_ns != 0) died_old += life.weight;
  }
  return died_old > live_bytes || Ratio(live_bytes, allocated) < 0.005;
}

// A list's array or a builder's buffer leaks as one object, which ever larger ones replace.
std::optional<Verdict> JudgeAsBuffer(Lives lives, const Period& period) {
  std::vector<const Life*> growths;
  for (const Life& life : lives) {
    const bool sure_sample = life.size >= life.weight / 2;
    if (sure_sample && (growths.empty() || Ratio(life.size, growths.back()->size) > 1.2)) {
      growths.push_back(&life);
    }
  }
  if (growths.size() < 3) return std::nullopt;
  const Life& first = *growths.front();
  const Life& last = *growths.back();
  const auto is_large = [&](const Life& life) { return life.size >= last.size / 8; };
  const bool alone = std::ranges::count_if(lives, is_large) <= 2 * std::ssize(growths);
  const double until = ShareOfTime(period, last.born_ns);
  if (!alone || last.live_bytes < std::max<uint64_t>(period.smallest_leak, 1) ||
      until - ShareOfTime(period, first.born_ns) < kLeastGrowthShare) {
    return std::nullopt;
  }
  // Each array is only as full as the one before it was large.
  const double full = Ratio(growths[growths.size() - 2]->size, last.size);
  const double per_second = Ratio(kNsPerSecond, last.born_ns - first.born_ns);
  return Verdict{until > 0.4 ? Trend::kGrowing : Trend::kCapped, last.live_bytes,
                 Scale(last.size - first.size, full * per_second), last.born_ns};
}

template <typename Keep>
std::vector<Life> Select(Lives lives, const Keep& keep) {
  std::vector<Life> kept;
  std::ranges::copy_if(lives, std::back_inserter(kept), keep);
  return kept;
}

Verdict MeasureLeak(Lives lives, size_t live_samples, const Births& births, const Period& period) {
  // A gap of a few samples is chance.
  const double pause = 1 - ShareOfTime(period, births.last_ns);
  const bool capped = pause > std::max(0.15, Ratio(5, live_samples));
  Verdict verdict{capped ? Trend::kCapped : Trend::kGrowing, births.bytes,
                  Scale(births.bytes_between, Ratio(kNsPerSecond, births.span_ns())),
                  births.last_ns};
  if (capped) return verdict;
  uint64_t tested = 0;
  uint64_t untested = 0;
  for (const Life& life : lives) (life.untested ? untested : tested) += life.weight;
  verdict.leaked_bytes += Scale(untested, Ratio(births.bytes, tested));
  return verdict;
}

}  // namespace

Verdict Judge(Lives lives, const Period& period) {
  const auto live = Select(lives, [](const Life& life) { return life.live_bytes != 0; });
  if (live.empty()) return {};
  const Births births = FindBirths(live);
  if (IsInStartUp(births.late_ns, period)) return {Trend::kStartUp};
  if (const auto buffer = JudgeAsBuffer(lives, period)) return *buffer;
  const auto huge = static_cast<size_t>(
      std::ranges::count_if(live, [](const Life& life) { return life.size >= kHugeObject; }));
  if (live.size() + huge < kFewestLeakedSamples) return {Trend::kUnclear};

  const auto tested = Select(lives, [](const Life& life) { return !life.untested; });
  // A site may make only garbage at first, and then start to leak.
  const auto lasting = Select(tested, [&](const Life& life) {
    return life.dead_ns == 0 || Elapsed(life.born_ns, life.dead_ns) >= births.span_ns() / 4;
  });
  if (!OldOnesStay(tested) && !OldOnesStay(lasting)) return {Trend::kSteady};
  if (!GrewForLong(live, births, period)) return {Trend::kBurst};
  if (!period.has_paths && MayBeOldGarbage(tested, births.bytes)) return {Trend::kUnclear};
  return MeasureLeak(lives, live.size(), births, period);
}

}  // namespace hotwick::analysis
