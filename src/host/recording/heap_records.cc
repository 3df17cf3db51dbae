#include "host/recording/heap_records.h"

#include <array>
#include <functional>
#include <utility>

#include "host/recording/fields.h"
#include "host/recording/format.h"
#include "host/recording/label_records.h"

namespace hotwick::recording {
namespace {

// Each tag of these records is below this.
constexpr size_t kTagCount = 9;

// The last field of each tag.
std::array<Field, kTagCount> FieldsOf(std::string_view record) {
  std::array<Field, kTagCount> fields{};
  ForEachField(record, [&](const Field& field) {
    if (field.tag < kTagCount) fields[field.tag] = field;
  });
  return fields;
}

template <typename Item, typename Value>
void PutColumn(std::string& record, uint32_t tag, std::span<const Item> items,
               Value Item::*member) {
  std::string packed;
  for (const Item& item : items) PushVarint(packed, static_cast<uint64_t>(item.*member));
  PutBytes(record, tag, packed);
}

// Each value as the step from the one before.
template <typename Range, typename Get>
void PutSteps(std::string& record, uint32_t tag, const Range& items, Get get) {
  std::string packed;
  uint64_t last = 0;
  for (const auto& item : items) {
    const uint64_t value = std::invoke(get, item);
    PushVarint(packed, protozero::encode_zigzag64(
                           static_cast<int64_t>(value - std::exchange(last, value))));
  }
  PutBytes(record, tag, packed);
}

uint64_t PopStep(Field& column) {
  return column.number +=
         static_cast<uint64_t>(protozero::decode_zigzag64(PopVarint(column.bytes)));
}

uint32_t Pop32(Field& column) { return Field{.number = PopVarint(column.bytes)}.number32(); }

}  // namespace

std::string EncodeAllocations(std::span<const Allocation> allocations) {
  namespace tag = format::allocations;
  std::string record;
  PutSteps(record, tag::kTimes, allocations, &Allocation::time_ns);
  PutColumn(record, tag::kThreads, allocations, &Allocation::thread);
  PutColumn(record, tag::kStacks, allocations, &Allocation::stack);
  PutColumn(record, tag::kSizes, allocations, &Allocation::size);
  PutColumn(record, tag::kWeights, allocations, &Allocation::weight);
  PutSteps(record, tag::kObjects, allocations, &Allocation::object);
  PutSteps(record, tag::kCollections, allocations, &Allocation::collections_before);
  std::string labels;
  for (const Allocation& allocation : allocations) PushVarint(labels, allocation.labels);
  PutLabelColumn(record, tag::kLabels, labels);
  return record;
}

std::vector<Allocation> DecodeAllocations(std::string_view record) {
  namespace tag = format::allocations;
  std::vector<Allocation> allocations;
  for (auto columns = FieldsOf(record); !columns[tag::kTimes].bytes.empty();) {
    allocations.push_back(
        {.time_ns = PopStep(columns[tag::kTimes]),
         .thread = Pop32(columns[tag::kThreads]),
         .stack = Pop32(columns[tag::kStacks]),
         .size = PopVarint(columns[tag::kSizes].bytes),
         .weight = PopVarint(columns[tag::kWeights].bytes),
         .object = PopStep(columns[tag::kObjects]),
         .collections_before = static_cast<uint32_t>(PopStep(columns[tag::kCollections])),
         .labels = PopLabels(columns[tag::kLabels].bytes)});
    Require(allocations.back().weight != 0 && allocations.back().weight <= format::kMaxBytes);
  }
  return allocations;
}

std::string EncodeObjectEnds(const ObjectEnds& ends) {
  namespace tag = format::object_ends;
  const std::span<const ObjectEnd> items = ends.ends;
  std::string record;
  PutNumber(record, tag::kProcess, ends.process);
  PutNumber(record, tag::kTime, ends.time_ns);
  PutSteps(record, tag::kObjects, items, &ObjectEnd::object);
  PutColumn(record, tag::kFates, items, &ObjectEnd::fate);
  PutColumn(record, tag::kSurvived, items, &ObjectEnd::survived);
  PutColumn(record, tag::kGenerations, items, &ObjectEnd::generation);
  return record;
}

ObjectEnds DecodeObjectEnds(std::string_view record) {
  namespace tag = format::object_ends;
  auto fields = FieldsOf(record);
  ObjectEnds ends{fields[tag::kProcess].number32(), fields[tag::kTime].number};
  while (!fields[tag::kObjects].bytes.empty()) {
    const bool thinned = Pop32(fields[tag::kFates]) == static_cast<uint32_t>(Fate::kThinned);
    ends.ends.push_back({.object = PopStep(fields[tag::kObjects]),
                         .fate = thinned ? Fate::kThinned : Fate::kFreed,
                         .generation = static_cast<uint8_t>(Pop32(fields[tag::kGenerations])),
                         .survived = Pop32(fields[tag::kSurvived])});
  }
  return ends;
}

std::string EncodeSweep(const Sweep& sweep) {
  namespace tag = format::sweep;
  std::string record;
  PutNumber(record, tag::kProcess, sweep.process);
  PutNumber(record, tag::kTime, sweep.time_ns);
  PutNumber(record, tag::kLastObject, sweep.last_object);
  PutNumber(record, tag::kLeastWeight, sweep.least_weight);
  PutNumber(record, tag::kHeapBytes, sweep.heap_bytes);
  PutNumber(record, tag::kCollections, sweep.collections);
  return record;
}

Sweep DecodeSweep(std::string_view record) {
  namespace tag = format::sweep;
  const auto fields = FieldsOf(record);
  Require(fields[tag::kLeastWeight].number <= format::kMaxBytes);
  return {.process = fields[tag::kProcess].number32(),
          .time_ns = fields[tag::kTime].number,
          .last_object = fields[tag::kLastObject].number,
          .least_weight = fields[tag::kLeastWeight].number,
          .heap_bytes = fields[tag::kHeapBytes].number,
          .collections = fields[tag::kCollections].number32()};
}

std::string EncodeCollection(const Collection& collection) {
  namespace tag = format::collection;
  std::string record;
  PutNumber(record, tag::kProcess, collection.process);
  PutNumber(record, tag::kTime, collection.time_ns);
  PutNumber(record, tag::kDuration, collection.duration_ns);
  PutNumber(record, tag::kSurvivedBytes, collection.survived_bytes);
  PutNumber(record, tag::kMovedBytes, collection.moved_bytes);
  PutNumber(record, tag::kGeneration, collection.generation);
  return record;
}

Collection DecodeCollection(std::string_view record) {
  namespace tag = format::collection;
  const auto fields = FieldsOf(record);
  return {.process = fields[tag::kProcess].number32(),
          .time_ns = fields[tag::kTime].number,
          .duration_ns = fields[tag::kDuration].number,
          .survived_bytes = fields[tag::kSurvivedBytes].number,
          .moved_bytes = fields[tag::kMovedBytes].number,
          .generation = fields[tag::kGeneration].number32()};
}

std::string EncodeHeapWalk(const HeapWalk& walk) {
  namespace tag = format::heap_walk;
  std::string record;
  PutNumber(record, tag::kProcess, walk.process);
  PutNumber(record, tag::kTime, walk.time_ns);
  PutNumber(record, tag::kPause, walk.pause_ns);
  PutBytes(record, tag::kProblem, walk.problem.substr(0, format::kMaxHeapTextSize));
  PutNumber(record, tag::kObjects, walk.objects);
  PutNumber(record, tag::kBytes, walk.bytes);
  return record;
}

HeapWalk DecodeHeapWalk(std::string_view record) {
  namespace tag = format::heap_walk;
  const auto fields = FieldsOf(record);
  return {.process = fields[tag::kProcess].number32(),
          .time_ns = fields[tag::kTime].number,
          .pause_ns = fields[tag::kPause].number,
          .problem = std::string(fields[tag::kProblem].bytes),
          .objects = fields[tag::kObjects].number,
          .bytes = fields[tag::kBytes].number};
}

std::string EncodeTypeCount(const TypeCount& count) {
  namespace tag = format::type_count;
  std::string record;
  PutBytes(record, tag::kType, count.type.substr(0, format::kMaxHeapTextSize));
  PutNumber(record, tag::kObjects, count.objects);
  PutNumber(record, tag::kBytes, count.bytes);
  return record;
}

TypeCount DecodeTypeCount(std::string_view record) {
  namespace tag = format::type_count;
  const auto fields = FieldsOf(record);
  return {std::string(fields[tag::kType].bytes), fields[tag::kObjects].number,
          fields[tag::kBytes].number};
}

std::string EncodeHeapPath(const HeapPath& path) {
  namespace tag = format::heap_path;
  const auto steps =
      std::span(path.steps).first(std::min(path.steps.size(), format::kMaxPathSteps));
  std::string record;
  for (const PathStep& step : steps) {
    PutElement(record, tag::kNames, step.name.substr(0, format::kMaxHeapTextSize));
  }
  PutColumn(record, tag::kRepeats, steps, &PathStep::repeats);
  PutSteps(record, tag::kObjects, path.objects, std::identity{});
  return record;
}

HeapPath DecodeHeapPath(std::string_view record) {
  namespace tag = format::heap_path;
  auto fields = FieldsOf(record);
  HeapPath path;
  ForEachField(record, [&](const Field& field) {
    if (field.tag != tag::kNames) return;
    Require(path.steps.size() < format::kMaxPathSteps);
    path.steps.push_back({std::string(field.bytes), PopVarint(fields[tag::kRepeats].bytes)});
  });
  while (!fields[tag::kObjects].bytes.empty())
    path.objects.push_back(PopStep(fields[tag::kObjects]));
  return path;
}

}  // namespace hotwick::recording
