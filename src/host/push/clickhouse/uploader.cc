#include "host/push/clickhouse/uploader.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/clock.h"
#include "host/push/clickhouse/schema.h"
#include "host/recording/process_labels.h"

namespace hotwick::push::clickhouse {
namespace {

using recording::Recording;

constexpr size_t kSentPlaces = size_t{1} << 18;

uint64_t HashOf(std::string_view bytes, uint64_t seed = 0) {
  return XXH64(bytes.data(), bytes.size(), seed);
}
uint64_t HashOf(uint64_t number, uint64_t seed) { return XXH64(&number, sizeof(number), seed); }

template <typename Value>
void AddPairs(const std::map<std::string, Value>& pairs, RowWriter& row) {
  std::vector<std::string_view> keys;
  std::vector<Value> values;
  for (const auto& [key, value] : pairs) {
    keys.emplace_back(key);
    values.push_back(value);
  }
  row.Add(keys, values);
}

// Without its instruction, which only a debug file on that host could explain.
RowWriter ColumnsOf(const recording::Frame& frame) {
  RowWriter row;
  row.Add(frame.name, frame.source_file, frame.line, static_cast<uint8_t>(frame.kind),
          static_cast<uint8_t>(frame.form), frame.tier, frame.unnamed, frame.inexact, frame.module,
          frame.build_id, frame.offset);
  return row;
}

}  // namespace

Status Uploader::Begin() {
  batch_ = {};
  const Result<Setup> setup = ReadSetup(database_);
  if (!setup) return setup.error();
  // The last batch has failed, or the tables may have been made anew.
  if (std::exchange(sent_to_, 0) != setup->written_ns || sent_.empty())
    sent_.assign(kSentPlaces, 0);
  setup_ns_ = setup->written_ns;
  return {};
}

bool Uploader::IsNew(const Owner& owner, uint64_t id) {
  const uint64_t hash = HashOf(id, owner.hash);
  return std::exchange(sent_[hash % kSentPlaces], hash) != hash;
}

uint64_t Uploader::AddContext(const Owner& owner, const Context& context) {
  RowWriter columns;
  columns.Add(NameOf(context.event), context.thread, context.texts);
  AddPairs(context.labels, columns);
  const uint64_t id = HashOf(columns.bytes());
  if (IsNew(owner, id)) batch_.contexts.Add(owner.day, owner.service, id, columns);
  return id;
}

std::vector<uint64_t> Uploader::AddStacks(const Owner& owner, const Recording& segment,
                                          const Sums& sums) {
  std::vector<uint64_t> frame_ids(segment.frames.size());  // 0 until it is needed.
  const auto add_frame = [&](uint32_t frame) {
    uint64_t& id = frame_ids[frame];
    if (id != 0) return id;
    const RowWriter columns = ColumnsOf(segment.frames[frame]);
    id = HashOf(columns.bytes());
    if (IsNew(owner, id)) batch_.frames.Add(owner.day, owner.service, id, columns);
    return id;
  };
  std::vector<uint64_t> stack_ids;
  std::vector<uint32_t> frames;
  std::vector<uint64_t> ids;
  for (const Sums::Sum& sum : sums.sums) {
    recording::ListFrames(segment, sum.stack, frames);
    ids.resize(frames.size());
    std::ranges::transform(frames, ids.begin(), add_frame);
    stack_ids.push_back(XXH64(ids.data(), ids.size() * sizeof(uint64_t), 0));
    if (IsNew(owner, stack_ids.back()))
      batch_.stacks.Add(owner.day, owner.service, stack_ids.back(), ids);
  }
  return stack_ids;
}

void Uploader::Add(const Recording& segment, const store::SegmentId& id) {
  const recording::Process& process = segment.processes.front();
  const recording::Settings& settings = segment.settings;
  const uint64_t end_ms = segment.end_ns / base::kNsPerMs;
  Owner owner{static_cast<uint16_t>(end_ms / kMsPerDay),
              std::string(recording::LabelOf(process.labels, recording::kServiceLabel))};
  owner.hash = HashOf(owner.service, owner.day);

  const Sums sums = SumSegment(segment);
  std::vector<uint64_t> context_ids;
  for (const Context& context : sums.contexts) context_ids.push_back(AddContext(owner, context));
  std::vector<uint8_t> events;
  std::vector<uint64_t> contexts;
  std::vector<uint64_t> weights;
  std::vector<uint32_t> samples;
  std::vector<uint64_t> counts;
  std::vector<uint64_t> longest;
  for (const auto& [context, stack, amounts] : sums.sums) {
    events.push_back(static_cast<uint8_t>(sums.contexts[context].event));
    contexts.push_back(context_ids[context]);
    weights.push_back(amounts.weight);
    samples.push_back(static_cast<uint32_t>(amounts.samples));
    counts.push_back(std::llround(std::min(amounts.count, 0x1p62)));
    longest.push_back(amounts.longest_ns);
  }
  std::vector<std::string_view> recorded;
  for (const analysis::Event event : analysis::RecordedEvents(settings))
    recorded.push_back(NameOf(event));

  RowWriter& row = batch_.segments;
  row.Add(owner.day, owner.service, end_ms, id.run, id.sequence, id.start_ms,
          recording::LabelOf(process.labels, recording::kHostLabel), process.pid);
  AddPairs(process.labels, row);
  row.Add(process.runtime, process.runtime_version, recorded, settings.interval_ns,
          settings.alloc_interval_bytes, segment.integrity == recording::Integrity::kComplete,
          process.cpu_ns, process.notes);
  AddPairs(process.dropped, row);
  row.Add(events, AddStacks(owner, segment, sums), contexts, weights, samples, counts, longest);
}

Status Uploader::Send() {
  const Batch batch = std::exchange(batch_, {});
  // In this order, whatever a query finds has its names.
  for (const auto& [table, rows] :
       {std::pair(kFrames, &batch.frames), std::pair(kStacks, &batch.stacks),
        std::pair(kContexts, &batch.contexts), std::pair(kSegments, &batch.segments)}) {
    if (Status added = database_.Insert(table.name, table.ColumnNames(), *rows); !added)
      return added;
  }
  sent_to_ = setup_ns_;
  return {};
}

}  // namespace hotwick::push::clickhouse
