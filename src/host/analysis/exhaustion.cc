#include "host/analysis/exhaustion.h"

#include <algorithm>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "host/analysis/live.h"
#include "host/analysis/memory.h"
#include "host/analysis/places.h"

namespace hotwick::analysis {
namespace {

using Json = nlohmann::ordered_json;
using recording::Allocation;
using recording::Recording;
using recording::Sweep;

constexpr size_t kDetailsSlot = 2;
// Each look that is summed takes a pass over all allocations.
constexpr size_t kMostLooks = 32;

struct Held {
  uint32_t site = 0;
  uint64_t bytes = 0;
  std::map<uint32_t, uint64_t> by_stack;
};

// An object that no collection has tested may be garbage.
bool WasLive(const Allocation& object, const Sweep& look) {
  return object.fate != recording::Fate::kNotFollowed && object.object <= look.last_object &&
         object.collections_before < look.collections &&
         (object.fate == recording::Fate::kAlive || object.end_ns > look.time_ns);
}

std::vector<Held> LargestAt(const Recording& recording, const SiteIndex& index, const Sweep& look) {
  std::vector<Held> sites(index.size());
  for (const Allocation& object : recording.allocations) {
    if (recording.threads[object.thread].process != look.process || !WasLive(object, look))
      continue;
    const auto site = index.SiteOf(object);
    if (!site) continue;
    const uint64_t bytes = std::max(object.weight, look.least_weight);
    sites[*site].site = *site;
    sites[*site].bytes += bytes;
    sites[*site].by_stack[object.stack] += bytes;
  }
  std::erase_if(sites, [](const Held& held) { return held.bytes == 0; });
  std::ranges::stable_sort(sites, std::greater(), &Held::bytes);
  sites.resize(std::min(sites.size(), kMostSitesAtExhaustion));
  return sites;
}

Json Describe(const Recording& recording, const SiteIndex& index, const Held& held) {
  const auto by_bytes = [](const auto& entry) { return entry.second; };
  std::vector<uint32_t> frames;
  ListFrames(recording, std::ranges::max_element(held.by_stack, {}, by_bytes)->first, frames);
  Json stack = Json::array();
  for (const uint32_t frame : frames) stack.push_back(recording.frames[frame].name);
  return {{"type", stack.back()},
          {"live_bytes", held.bytes},
          {"place", DescribePlace({.place = index.PlaceOf(held.site)})},
          {"stack", stack}};
}

Json Missing(std::string_view why) { return {{"sites_missing", why}}; }

Json SitesAt(const Recording& recording, const SiteIndex& index, const Sweep& look) {
  Json sites = Json::array();
  for (const Held& held : LargestAt(recording, index, look)) {
    sites.push_back(Describe(recording, index, held));
  }
  if (!sites.empty()) return {{"sites", sites}};
  return Missing("No object that was allocated during the recording had survived a collection.");
}

uint32_t AddText(Recording& recording, const Json& details) {
  std::string text = details.dump(-1, ' ', false, Json::error_handler_t::replace);
  const auto index = std::ranges::find(recording.texts, text) - recording.texts.begin();
  if (index == std::ssize(recording.texts)) recording.texts.push_back(std::move(text));
  return static_cast<uint32_t>(index);
}

}  // namespace

void AddSitesAtExhaustion(Recording& recording) {
  const auto is_exhaustion = [](const recording::TimedEvent& event) {
    return event.kind == recording::EventKind::kOutOfMemory;
  };
  if (std::ranges::none_of(recording.events, is_exhaustion)) return;
  const SiteIndex index(recording);
  const std::vector<HeapHistory> histories = HeapHistory::Of(recording);
  const uint32_t without =
      AddText(recording, Missing(recording.settings.live
                                     ? "The live sites are given only for the earlier errors."
                                     : "To see what held the memory, record with -e cpu,live."));
  std::map<const Sweep*, uint32_t> details;
  for (recording::TimedEvent& event : recording.events) {
    if (!is_exhaustion(event)) continue;
    const Sweep& look = histories[recording.threads[event.thread].process].SweepAt(event.time_ns);
    if (recording.settings.live && details.size() < kMostLooks && !details.contains(&look)) {
      details[&look] = AddText(recording, SitesAt(recording, index, look));
    }
    event.texts[kDetailsSlot] = details.contains(&look) ? details[&look] : without;
  }
}

}  // namespace hotwick::analysis
