#include "host/analysis/sites.h"

#include <algorithm>
#include <functional>
#include <map>
#include <unordered_map>

#include "host/analysis/places.h"
#include "host/recording/untimed.h"

namespace hotwick::analysis {
namespace {

using recording::Allocation;
using recording::Fate;
using recording::Recording;

// A site, and its objects in the order of their births.
struct Members {
  Site site;
  std::vector<const Allocation*> objects;
  std::vector<Life> lives;
};

std::vector<Members> GroupBySite(const Recording& recording) {
  const SiteIndex index(recording);
  std::vector<Members> sites(index.size());
  for (const Allocation& allocation : recording.allocations) {
    const std::optional<uint32_t> found = index.SiteOf(allocation);
    if (!found) continue;
    Members& members = sites[*found];
    members.objects.push_back(&allocation);
    members.site.process = recording.threads[allocation.thread].process;
    members.site.type = recording.frames[recording.stacks[allocation.stack].frame].name;
    members.site.place = index.PlaceOf(*found);
  }
  std::erase_if(sites, [](const Members& members) { return members.objects.empty(); });
  return sites;
}

Life LifeOf(const Allocation& object, const HeapHistory& history) {
  Life life{.born_ns = object.time_ns,
            .size = object.size,
            .weight = object.weight,
            .live_bytes = history.LiveBytes(object),
            .survived = object.survived != 0};
  if (life.live_bytes != 0) {
    life.survived = true;
  } else if (object.fate == Fate::kFreed) {
    life.dead_ns =
        std::min(object.end_ns, history.has_paths() ? history.walk()->time_ns : UINT64_MAX);
  } else if (object.fate == Fate::kAlive && history.has_paths()) {
    life.dead_ns = history.walk()->time_ns;
    life.survived = object.survived > 1;  // The walk's own collection may have spared it.
  } else if (object.fate == Fate::kAlive) {
    life.untested = true;
  }
  return life;
}

bool WasPromoted(const Allocation& object, const Life& life) {
  // A pinned object can survive, and stay in the youngest generation.
  return life.dead_ns != 0 && life.survived && object.generation != 1;
}

void AddOverTime(const Allocation& object, const Life& life, const HeapHistory& history,
                 const std::vector<uint64_t>& times_ns, std::vector<uint64_t>& bytes) {
  uint64_t end_ns = life.dead_ns != 0 ? life.dead_ns : UINT64_MAX;
  if (object.fate == Fate::kThinned) end_ns = object.end_ns;
  for (auto time = std::ranges::lower_bound(times_ns, life.born_ns);
       time != times_ns.end() && *time < end_ns; ++time) {
    bytes.resize(times_ns.size());
    bytes[time - times_ns.begin()] += std::max(life.weight, history.SweepAt(*time).least_weight);
  }
}

void ChooseStack(const Recording& recording, const Members& members, Site& site) {
  std::unordered_map<uint32_t, std::pair<uint64_t, uint64_t>> stacks;
  std::pair<uint64_t, uint64_t> most;
  for (size_t i = 0; i < members.objects.size(); ++i) {
    auto& sums = stacks[members.objects[i]->stack];
    sums.first += members.lives[i].live_bytes;
    sums.second += members.lives[i].weight;
    if (sums <= most) continue;
    most = sums;
    site.stack = members.objects[i]->stack;
  }
  site.via = FindPlace(recording, site.stack).via;
}

void Measure(const HeapHistory& history, const std::vector<uint64_t>& times_ns, Members& members) {
  Site& site = members.site;
  std::map<const recording::HeapPath*, uint64_t> paths;
  for (const Allocation* object : members.objects) {
    const Life& life = members.lives.emplace_back(LifeOf(*object, history));
    site.allocated.Add(life.weight, life.size);
    if (WasPromoted(*object, life)) site.promoted_bytes += life.weight;
    if (life.survived) AddOverTime(*object, life, history, times_ns, site.live_over_time);
    if (life.live_bytes == 0) continue;
    site.live.Add(life.live_bytes, life.size);
    if (history.has_paths()) paths[history.PathTo(*object)] += life.live_bytes;
  }
  for (const auto& [path, bytes] : paths) site.paths.push_back({path, bytes});
  std::ranges::stable_sort(site.paths, std::greater(), &HeldBy::bytes);
  uint64_t older = 0;
  for (size_t i = 0; i < members.lives.size() && older < (site.live.bytes + 1) / 2; ++i) {
    older += members.lives[i].live_bytes;
    site.age_ns = Elapsed(members.lives[i].born_ns, times_ns.back());
    site.survived = std::max(members.objects[i]->survived, 1U);
  }
}

// `share` is the site's, of the live bytes that were judged.
void Apply(const Verdict& verdict, double share, Site& site) {
  const auto part = [&](uint64_t whole) {
    return static_cast<uint64_t>(std::min(share * static_cast<double>(whole) + 0.5, 0x1p62));
  };
  site.trend = verdict.trend;
  site.leaked_bytes = part(verdict.leaked_bytes);
  site.growth_per_second = part(verdict.growth_per_second);
  site.grew_until_ns = verdict.grew_until_ns;
}

// A program that has ended is walked after its main thread has let go of all that it held.
uint64_t FindReleasedBytes(std::vector<Life> lives, const HeapHistory& history, Period period) {
  if (!period.has_paths || !period.has_start_up) return 0;
  period.has_paths = false;
  for (Life& life : lives) {
    if (life.dead_ns != history.walk()->time_ns) continue;
    life.dead_ns = 0;
    life.untested = !life.survived;
    life.live_bytes = life.survived ? life.weight : 0;
  }
  return Judge(lives, period).leaked_bytes;
}

// One collection may be filled from many sites, each too small to judge alone.
void JudgeByPath(const std::vector<Period>& periods, std::vector<Members>& sites) {
  std::map<const recording::HeapPath*, std::vector<Members*>> pools;
  for (Members& members : sites) {
    const Site& site = members.site;
    if (site.trend != Trend::kUnclear || site.paths.empty()) continue;
    pools[site.paths.front().path].push_back(&members);
  }
  for (const auto& [path, pool] : pools) {
    if (pool.size() == 1) continue;
    std::vector<Life> lives;
    double bytes = 0;
    for (const Members* members : pool) {
      lives.insert(lives.end(), members->lives.begin(), members->lives.end());
      bytes += static_cast<double>(members->site.live.bytes);
    }
    std::ranges::stable_sort(lives, {}, &Life::born_ns);
    const Verdict verdict = Judge(lives, periods[pool.front()->site.process]);
    if (!IsLeak(verdict.trend)) continue;
    for (Members* members : pool) {
      Apply(verdict, static_cast<double>(members->site.live.bytes) / bytes, members->site);
    }
  }
}

}  // namespace

std::vector<Site> FindSites(const Recording& recording, const std::vector<HeapHistory>& histories,
                            const std::vector<Period>& periods,
                            const std::vector<uint64_t>& times_ns) {
  std::vector<Members> groups = GroupBySite(recording);
  for (Members& members : groups) {
    Site& site = members.site;
    Measure(histories[site.process], times_ns, members);
    ChooseStack(recording, members, site);
    Apply(Judge(members.lives, periods[site.process]), 1, site);
    if (site.trend != Trend::kNone && !recording::HasTimes(recording)) site.trend = Trend::kUnclear;
    if (site.trend == Trend::kNone) {
      site.released_bytes =
          FindReleasedBytes(members.lives, histories[site.process], periods[site.process]);
    }
    if (site.trend != Trend::kUnclear) members.lives = {};
  }
  JudgeByPath(periods, groups);
  std::vector<Site> sites;
  sites.reserve(groups.size());
  for (Members& members : groups) sites.push_back(std::move(members.site));
  std::ranges::stable_sort(sites, std::greater(),
                           [](const Site& site) { return site.allocated.bytes; });
  return sites;
}

}  // namespace hotwick::analysis
