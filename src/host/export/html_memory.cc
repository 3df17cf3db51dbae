#include "host/export/html_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "host/analysis/lines.h"
#include "host/analysis/memory.h"
#include "host/analysis/places.h"
#include "host/export/html_json.h"

namespace hotwick::exports {
namespace {

using analysis::Memory;
using analysis::Site;
using html::List;
using html::Text;
using recording::Recording;

constexpr size_t kTimes = 200;
constexpr size_t kMostLayers = 7;   // As many as the plot has colours.
constexpr size_t kMostSites = 500;  // By live bytes, and again by promoted bytes.
constexpr size_t kMostPaths = 5;    // Of a site.
constexpr size_t kMostReleased = 3;
constexpr size_t kMostCollections = 2000;

std::string Numbers(const std::vector<uint64_t>& numbers) {
  return List(numbers, [](uint64_t number) { return std::to_string(number); });
}

uint64_t SinceStart(const Recording& recording, uint64_t time_ns) {
  return time_ns - std::min(time_ns, recording.settings.start_ns);
}

// The indexes of the sites that have most of `measure`, and not none.
std::vector<uint32_t> Largest(const std::vector<Site>& sites, size_t count, const auto& measure) {
  std::vector<uint64_t> sizes;
  std::vector<uint32_t> indexes;
  for (uint32_t index = 0; index < sites.size(); ++index) {
    if (sizes.emplace_back(measure(sites[index])) != 0) indexes.push_back(index);
  }
  std::ranges::stable_sort(indexes, std::greater(), [&](uint32_t index) { return sizes[index]; });
  indexes.resize(std::min(count, indexes.size()));
  return indexes;
}

uint64_t Peak(const Site& site) {
  return site.live_over_time.empty() ? 0 : std::ranges::max(site.live_over_time);
}

// From the method that allocates up to the site's place.
std::vector<std::string_view> ListCallers(const Recording& recording, const Site& site) {
  std::vector<std::string_view> names;
  for (uint32_t node = recording.stacks[site.stack].parent; node != recording::kNoStack;
       node = recording.stacks[node].parent) {
    const recording::Frame& frame = recording.frames[recording.stacks[node].frame];
    names.push_back(frame.name);
    if (&frame == site.place) break;
  }
  return names;
}

std::string PathJson(const analysis::HeldBy& held) {
  const auto step = [](const recording::PathStep& each) {
    return fmt::format(R"({{"name":{},"repeats":{}}})", Text(each.name), each.repeats);
  };
  return fmt::format(R"({{"steps":{},"bytes":{}}})", List(held.path->steps, step), held.bytes);
}

std::string SiteJson(const Recording& recording, const Site& site) {
  const recording::Frame none;
  const recording::Frame& place = site.place != nullptr ? *site.place : none;
  const recording::Frame& via = site.via != nullptr ? *site.via : none;
  // Only a leak's are shown.
  const auto paths =
      std::span(site.paths).first(IsLeak(site.trend) ? std::min(kMostPaths, site.paths.size()) : 0);
  return fmt::format(
      R"({{"process":{},"type":{},"method":{},"file":{},"line":{},"via":{},"callers":{},)"
      R"("trend":"{}","allocatedBytes":{},"liveBytes":{},"liveObjects":{:.0f},"liveSamples":{},)"
      R"("promotedBytes":{},"ageNs":{},"survived":{},"leakedBytes":{},"growthPerSecond":{},)"
      R"("grewUntilNs":{},"releasedBytes":{},"paths":{},"pathCount":{}}})",
      site.process, Text(site.type), Text(analysis::NameWithoutLine(place.name)),
      Text(place.source_file), place.line, Text(analysis::NameWithoutLine(via.name)),
      List(ListCallers(recording, site), Text), NameOf(site.trend), site.allocated.bytes,
      site.live.bytes, site.live.objects, site.live.samples, site.promoted_bytes, site.age_ns,
      site.survived, site.leaked_bytes, site.growth_per_second,
      SinceStart(recording, site.grew_until_ns), site.released_bytes, List(paths, PathJson),
      site.paths.size());
}

std::string WalkJson(const recording::HeapWalk* walk) {
  const auto type = [](const recording::TypeCount& count) {
    return fmt::format(R"({{"type":{},"objects":{},"bytes":{}}})", Text(count.type), count.objects,
                       count.bytes);
  };
  return fmt::format(
      R"({{"process":{},"pauseNs":{},"problem":{},"objects":{},"bytes":{},"census":{}}})",
      walk->process, walk->pause_ns, Text(walk->problem), walk->objects, walk->bytes,
      List(walk->census, type));
}

std::string GenerationJson(const analysis::GenerationTotal& total) {
  return fmt::format(
      R"({{"generation":{},"collections":{},"durationNs":{},"survivedBytes":{},"movedBytes":{}}})",
      total.generation, total.collections, total.duration_ns, total.survived_bytes,
      total.moved_bytes);
}

std::string CollectionsJson(const Recording& recording) {
  const std::span all(recording.collections);
  return List(all.last(std::min(kMostCollections, all.size())), [&](const auto& each) {
    return fmt::format(
        R"({{"timeNs":{},"generation":{},"durationNs":{},"survivedBytes":{},"movedBytes":{}}})",
        SinceStart(recording, each.time_ns), each.generation, each.duration_ns, each.survived_bytes,
        each.moved_bytes);
  });
}

// The page has only the sites that it can show, numbered as they are first asked for.
class ChosenSites {
 public:
  std::string Refer(uint32_t site) {
    const auto [entry, added] = numbers_.try_emplace(site, sites_.size());
    if (added) sites_.push_back(site);
    return std::to_string(entry->second);
  }

  std::string ReferToAll(const std::vector<uint32_t>& sites) {
    return List(sites, [&](uint32_t site) { return Refer(site); });
  }

  const std::vector<uint32_t>& sites() const { return sites_; }

 private:
  std::map<uint32_t, size_t> numbers_;
  std::vector<uint32_t> sites_;
};

std::string TimelineJson(const Recording& recording, const Memory& memory, ChosenSites& chosen) {
  const auto time = [&](uint64_t ns) { return std::to_string(SinceStart(recording, ns)); };
  const auto layer = [&](uint32_t site) {
    return fmt::format(R"({{"site":{},"bytes":{}}})", chosen.Refer(site),
                       Numbers(memory.sites[site].live_over_time));
  };
  // A thinner layer could not be seen.
  const uint64_t least = std::ranges::max(memory.live_over_time) / 100;
  const auto visible_peak = [&](const Site& site) { return Peak(site) >= least ? Peak(site) : 0; };
  return fmt::format(R"({{"timesNs":{},"layers":{},"liveBytes":{},"heapBytes":{}}})",
                     List(memory.times_ns, time),
                     List(Largest(memory.sites, kMostLayers, visible_peak), layer),
                     Numbers(memory.live_over_time), Numbers(memory.heap_over_time));
}

// One more than the number of its site in the page; 0 if that is not there.
std::vector<uint32_t> TagAllocations(const Recording& recording, const Memory& memory,
                                     const ChosenSites& chosen) {
  const analysis::SiteIndex index(recording);
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> by_stack;  // With the process.
  uint32_t tag = 0;
  for (const uint32_t site : chosen.sites()) {
    by_stack[{memory.sites[site].process, memory.sites[site].stack}] = ++tag;
  }
  std::vector<uint32_t> by_site(index.size());
  for (const recording::Allocation& each : recording.allocations) {
    const auto found = by_stack.find({recording.threads[each.thread].process, each.stack});
    const auto site = index.SiteOf(each);
    if (site && found != by_stack.end()) by_site[*site] = found->second;
  }
  std::vector<uint32_t> tags;
  tags.reserve(recording.allocations.size());
  for (const recording::Allocation& each : recording.allocations) {
    const auto site = index.SiteOf(each);
    tags.push_back(site ? by_site[*site] : 0);
  }
  return tags;
}

}  // namespace

std::string MakeHtmlMemory(const Recording& recording, const analysis::Filter& applied,
                           std::vector<uint32_t>& tags) {
  const Memory memory = analysis::SurveyMemory(recording, applied, kTimes);
  const auto live_bytes = [](const Site& site) { return site.live.bytes; };
  const auto promoted_bytes = [](const Site& site) { return site.promoted_bytes; };
  ChosenSites chosen;
  const std::string leaks = List(memory.leaks, [&](const analysis::Leak& leak) {
    return fmt::format(R"({{"sites":{},"bytes":{}}})", chosen.ReferToAll(leak.sites), leak.bytes);
  });
  const std::string timeline = TimelineJson(recording, memory, chosen);
  const std::string live = chosen.ReferToAll(Largest(memory.sites, kMostSites, live_bytes));
  const std::string promoted = chosen.ReferToAll(
      Largest(memory.sites, memory.generations.empty() ? 0 : kMostSites, promoted_bytes));
  const std::string released = chosen.ReferToAll(
      Largest(memory.sites, kMostReleased, [](const Site& site) { return site.released_bytes; }));
  tags = TagAllocations(recording, memory, chosen);
  const auto site = [&](uint32_t index) { return SiteJson(recording, memory.sites[index]); };
  return fmt::format(
      R"({{"sites":{},"leaks":{},"smallestLeak":{},"knowsLive":{},"hasPaths":{},"timeline":{},)"
      R"("liveBytes":{},"liveSites":{},"liveSiteCount":{},"collectionCount":{},"walks":{},)"
      R"("generations":{},"collections":{},"promotedSites":{},"releasedSites":{}}})",
      List(chosen.sites(), site), leaks, memory.smallest_leak, memory.knows_live(),
      memory.has_paths, timeline, memory.live.bytes, live,
      std::ranges::count_if(memory.sites, live_bytes), memory.collections,
      List(memory.walks, WalkJson), List(memory.generations, GenerationJson),
      CollectionsJson(recording), promoted, released);
}

}  // namespace hotwick::exports
