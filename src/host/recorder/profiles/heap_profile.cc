#include "host/recorder/profiles/heap_profile.h"

#include <algorithm>
#include <cstring>

#include "base/clock.h"
#include "wire/messages.h"

namespace hotwick::recorder {
namespace {

uint32_t AsCount(uint64_t count) {
  return static_cast<uint32_t>(std::min<uint64_t>(count, UINT32_MAX));
}

}  // namespace

bool HeapProfile::Add(const wire::RecordView& record, AnnouncedLabels& labels) {
  if (const auto allocation = record.As<wire::AllocationRecord>()) {
    AddAllocation(*allocation, record.TailOf(*allocation), labels.Of(*allocation));
  } else if (const auto fates = record.As<wire::FatesRecord>()) {
    AddFates(*fates, record.TailOf(*fates));
  } else if (const auto sweep = record.As<wire::SweepRecord>()) {
    AddSweep(*sweep);
  } else if (const auto dropped = record.As<wire::DroppedAllocationsRecord>()) {
    AddDropped(dropped->weight);
  } else if (const auto collection = record.As<wire::CollectionRecord>()) {
    writer_.AddCollection({process_, collection->time_ns, collection->duration_ns,
                           collection->survived_bytes, collection->moved_bytes,
                           AsCount(collection->generation)});
  } else {
    return false;
  }
  return true;
}

void HeapProfile::AddAllocation(const wire::AllocationRecord& record, std::string_view frames,
                                std::string_view labels) {
  Stack stack = catalog_.StackOf(frames, record.truncated != 0);
  catalog_.CutCallback(stack);
  stack.push_back(catalog_.StackOf(wire::BytesOf(record.type), false).back());
  writer_.AddAllocation({.time_ns = record.time_ns,
                         .thread = threads_.IndexOf(record.tid, record.time_ns),
                         .size = record.size,
                         .weight = record.weight,
                         .object = record.object,
                         .collections_before = record.collections_before,
                         .labels = LabelsIndex(writer_, labels)},
                        stack);
}

void HeapProfile::AddDropped(uint64_t total_weight) {
  if (total_weight <= dropped_weight_) return;
  writer_.AddAllocation({.time_ns = base::UnixNs(),
                         .thread = threads_.IndexOfNoThread(),
                         .weight = total_weight - std::exchange(dropped_weight_, total_weight)},
                        Stack{MarkerFrame(writer_, recording::kDroppedFrame)});
}

void HeapProfile::AddFates(const wire::FatesRecord& record, std::string_view fates) {
  recording::ObjectEnds ends{process_, record.time_ns};
  for (wire::ObjectFate fate{}; fates.size() >= sizeof(fate); fates.remove_prefix(sizeof(fate))) {
    std::memcpy(&fate, fates.data(), sizeof(fate));
    ends.ends.push_back({fate.object,
                         fate.thinned != 0 ? recording::Fate::kThinned : recording::Fate::kFreed,
                         fate.generation, fate.survived});
  }
  writer_.AddObjectEnds(ends);
}

void HeapProfile::AddSweep(const wire::SweepRecord& record) {
  writer_.AddSweep({process_, record.time_ns, record.last_object, record.least_weight,
                    record.heap_bytes, AsCount(record.collections)});
}

}  // namespace hotwick::recorder
