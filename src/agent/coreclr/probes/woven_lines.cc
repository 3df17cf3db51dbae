#include "agent/coreclr/probes/woven_lines.h"

#include <algorithm>

#include "agent/coreclr/debug_info.h"
#include "agent/coreclr/probes/main_slot.h"
#include "base/flat_map.h"
#include "base/mutex.h"

namespace hotwick::agent::coreclr {
namespace {

using rewrite::il::MapEntry;

struct Maps : base::PageAllocated {
  struct Run {
    size_t first;
    size_t count;
  };

  base::FlatMap<Run> versions{1 << 14};
  base::Array<MapEntry> entries{1 << 18};
};

constinit base::Mutex g_mutex;
constinit Maps* g_maps = nullptr;
// The runtime numbers versions upwards. Above this, one without a map has the method's own IL.
constinit RejitId g_forgotten = 0;

bool TryToKeep(RejitId version, std::span<const MapEntry> map) {
  return g_maps->entries.Append(map) &&
         g_maps->versions.Put(version, {g_maps->entries.size() - map.size(), map.size()}) !=
             nullptr;
}

}  // namespace

void KeepWovenLines(RejitId version, std::span<const MapEntry> map) {
  if (map.empty()) return;
  const base::Mutex::Lock lock(g_mutex);
  if (g_maps == nullptr) g_maps = new Maps;
  if (g_maps != nullptr) {
    if (g_maps->versions.Find(version) != nullptr || TryToKeep(version, map)) return;
    g_maps->versions.ForEach([](RejitId old, auto&) { g_forgotten = std::max(g_forgotten, old); });
    g_maps->versions.Clear();
    g_maps->entries.Clear();
    if (TryToKeep(version, map)) return;
  }
  g_forgotten = std::max(g_forgotten, version);
}

uint32_t OwnIlOffset(RejitId version, uint32_t offset) {
  // Another profiler's IL is not what the PDB describes.
  if (!MainSlot::taken() || offset == kNoIlOffset) return kNoIlOffset;
  const base::Mutex::Lock lock(g_mutex);
  const Maps::Run* run = g_maps == nullptr ? nullptr : g_maps->versions.Find(version);
  if (run == nullptr) return version > g_forgotten ? offset : kNoIlOffset;
  const auto map = g_maps->entries.view().subspan(run->first, run->count);
  const auto after = std::ranges::upper_bound(map, offset, {}, &MapEntry::new_offset);
  return after == map.begin() ? 0 : after[-1].old_offset;
}

}  // namespace hotwick::agent::coreclr
