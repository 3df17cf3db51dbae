#include "host/recording/reader.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "host/os/progress.h"
#include "host/recording/blocks.h"
#include "host/recording/event_records.h"
#include "host/recording/excerpt.h"
#include "host/recording/fields.h"
#include "host/recording/file_bytes.h"
#include "host/recording/format.h"
#include "host/recording/frame_table.h"
#include "host/recording/heap_builder.h"
#include "host/recording/heap_records.h"
#include "host/recording/label_records.h"
#include "host/recording/records.h"
#include "host/recording/stack_codec.h"

namespace hotwick::recording {
namespace {

using Indexes = std::unordered_map<uint64_t, uint32_t>;  // By the id in the file.

uint32_t IndexOf(const Indexes& indexes, uint64_t id) {
  const auto found = indexes.find(id);
  Require(found != indexes.end());
  return found->second;
}

// A later definition replaces the earlier one. Returns whether there was none.
template <typename T>
bool Define(Indexes& indexes, std::vector<T>& values, std::pair<uint32_t, T> definition) {
  const auto [entry, added] = indexes.try_emplace(definition.first, values.size());
  if (added) values.emplace_back();
  values[entry->second] = std::move(definition.second);
  return added;
}

// Builds a recording from records. Nothing is added before it is checked, so the recording stays
// valid when a record throws.
class Builder {
 public:
  Builder(Recording& recording, size_t memory_limit)
      : recording_(recording), memory_limit_(memory_limit) {}

  // `follows_damage` says that some blocks before this one were lost.
  void AddBlock(const Block& block, bool follows_damage) {
    if (follows_damage) heap_.Skip(recording_.end_ns);
    if (block.starts_segment) in_segment_ = false;
    ForEachField(block.records, [&](const Field& field) {
      if (!full()) AddRecord(field.tag, field.bytes);
    });
    Require(in_segment_);
  }

  void Finish() {
    heap_.Finish();
    ForgetBefore(kept_from_ns_, recording_);
  }

  bool started() const { return started_; }
  bool complete() const { return complete_; }
  bool full() const {
    return memory_ + stacks_.memory() + heap_.memory() + texts_.memory() + labels_.memory() +
               label_indexes_.size() * sizeof(uint32_t) +
               recording_.events.size() * sizeof(TimedEvent) +
               recording_.samples.size() * sizeof(CpuSample) >
           memory_limit_;
  }

 private:
  void AddRecord(uint32_t tag, std::string_view record) {
    Require(in_segment_ != (tag == format::block::kSettings));
    if (tag == format::block::kSettings) StartSegment(DecodeSettings(record));
    if (tag == format::block::kProcess) AddProcess(record);
    if (tag == format::block::kThread) AddThread(record);
    if (tag == format::block::kFrame) AddFrame(record);
    if (tag == format::block::kStacks) stacks_.Decode(record);
    if (tag == format::block::kCpuSamples) AddSamples(record);
    if (tag == format::block::kProgress) AddProgress(record);
    if (tag == format::block::kAllocations) AddAllocations(record);
    if (tag == format::block::kObjectEnds) heap_.Add(InProcess(DecodeObjectEnds(record)));
    if (tag == format::block::kSweep) heap_.Add(InProcess(DecodeSweep(record)));
    if (tag == format::block::kCollection) heap_.Add(InProcess(DecodeCollection(record)));
    if (tag == format::block::kTypeCount) heap_.Add(DecodeTypeCount(record));
    if (tag == format::block::kHeapPath) heap_.Add(DecodeHeapPath(record));
    if (tag == format::block::kHeapWalk) heap_.Add(InProcess(DecodeHeapWalk(record)));
    if (tag == format::block::kEvents) AddEvents(record);
    if (tag == format::block::kLabelSet)
      label_indexes_.push_back(labels_.Add(DecodeLabelSet(record)));
  }

  uint32_t LabelsOf(uint32_t number) const {
    Require(number < label_indexes_.size());
    return label_indexes_[number];
  }

  template <typename T>
  T InProcess(T value) const {
    value.process = IndexOf(processes_, value.process);
    return value;
  }

  void AddAllocations(std::string_view record) {
    for (Allocation& allocation : DecodeAllocations(record)) {
      allocation.thread = IndexOf(threads_, allocation.thread);
      allocation.stack = stacks_.Find(allocation.stack);
      allocation.labels = LabelsOf(allocation.labels);
      heap_.Add(allocation);
    }
  }

  void AddEvents(std::string_view record) {
    for (TimedEvent& event : DecodeEvents(record, texts_)) {
      event.thread = IndexOf(threads_, event.thread);
      event.stack = event.stack == 0 ? kNoStack : stacks_.Find(event.stack);
      event.labels = LabelsOf(event.labels);
      recording_.events.push_back(event);
    }
  }

  void StartSegment(Settings settings) {
    Require(!started_ || settings == recording_.settings);
    recording_.settings = std::move(settings);
    stacks_.StartSegment();
    label_indexes_ = {0};
    started_ = in_segment_ = true;
  }

  void AddProcess(std::string_view record) {
    const auto lists = [](const Process& process) {
      return process.command.size() + process.notes.size() + process.dropped.size() +
             process.labels.size();
    };
    auto definition = DecodeProcess(record);
    const size_t size = sizeof(Process) + record.size() + lists(definition.second) * kPerEntry;
    size_t& charged = process_memory_[definition.first];
    memory_ += size - std::exchange(charged, size);
    Define(processes_, recording_.processes, std::move(definition));
  }

  void AddThread(std::string_view record) {
    auto definition = DecodeThread(record);
    definition.second.process = IndexOf(processes_, definition.second.process);
    const bool added = Define(threads_, recording_.threads, std::move(definition));
    memory_ += record.size() + (added ? sizeof(Thread) + kPerEntry : 0);
  }

  void AddFrame(std::string_view record) {
    const size_t known = recording_.frames.size();
    stacks_.AddFrame(frames_.Add(DecodeFrame(record)));
    if (recording_.frames.size() > known) memory_ += sizeof(Frame) + kPerEntry + record.size();
  }

  void AddSamples(std::string_view record) {
    namespace tag = format::cpu_samples;
    uint64_t next_stack = 0;
    std::string_view times;
    std::string_view threads;
    std::string_view stacks;
    std::string_view weights;
    std::string_view labels;
    ForEachField(record, [&](const Field& field) {
      if (field.tag == tag::kNextStack) next_stack = field.number;
      if (field.tag == tag::kTimes) times = field.bytes;
      if (field.tag == tag::kThreads) threads = field.bytes;
      if (field.tag == tag::kStacks) stacks = field.bytes;
      if (field.tag == tag::kWeights) weights = field.bytes;
      if (field.tag == tag::kLabels) labels = field.bytes;
    });
    for (uint64_t time_ns = 0; !times.empty();) {
      time_ns += static_cast<uint64_t>(protozero::decode_zigzag64(PopVarint(times)));
      const uint64_t stack = PopVarint(stacks);
      const uint64_t weight = PopVarint(weights);
      Require(weight > 0 && weight <= UINT32_MAX);
      recording_.samples.push_back({time_ns, IndexOf(threads_, PopVarint(threads)),
                                    stacks_.Find(stack == 0 ? next_stack++ : stack), weight,
                                    LabelsOf(PopLabels(labels))});
    }
  }

  void AddProgress(std::string_view record) {
    ForEachField(record, [&](const Field& field) {
      if (field.tag == format::progress::kTime) recording_.end_ns = field.number;
      if (field.tag == format::progress::kComplete) complete_ = field.number != 0;
      if (field.tag == format::progress::kKeptFrom) kept_from_ns_ = field.number;
    });
  }

  static constexpr size_t kPerEntry = 64;  // Roughly, of a list or a hash table.

  Recording& recording_;
  size_t memory_limit_;
  size_t memory_ = 0;
  std::unordered_map<uint32_t, size_t> process_memory_;
  FrameTable frames_{recording_.frames};
  StackDecoder stacks_{recording_.stacks};
  HeapBuilder heap_{recording_};
  TextTable texts_{recording_.texts};
  LabelTable labels_{recording_.label_sets};
  std::vector<uint32_t> label_indexes_;  // By their number in the segment.
  Indexes processes_;
  Indexes threads_;
  uint64_t kept_from_ns_ = 0;
  bool started_ = false;
  bool in_segment_ = false;
  bool complete_ = false;
};

void PutInTimeOrder(Recording& recording) {
  std::stable_sort(recording.samples.begin(), recording.samples.end(),
                   [](const CpuSample& a, const CpuSample& b) { return a.time_ns < b.time_ns; });
  std::ranges::stable_sort(recording.events, {}, &TimedEvent::time_ns);
  const uint64_t last_ns = recording.samples.empty() ? 0 : recording.samples.back().time_ns;
  recording.end_ns =
      std::max({recording.end_ns, recording.settings.start_ns, last_ns,
                recording.allocations.empty() ? 0 : recording.allocations.back().time_ns,
                recording.events.empty() ? 0 : recording.events.back().time_ns});
}

}  // namespace

Result<Recording> ParseRecording(std::string_view bytes, const std::string& name,
                                 size_t memory_limit) {
  if (const Status header = CheckFileHeader(bytes, name); !header) return header.error();
  Recording recording;
  Builder builder(recording, memory_limit);
  BlockDecoder blocks(bytes);
  for (size_t damages = 0; !builder.complete() && !builder.full();) {
    const std::optional<Block> block = blocks.Next();
    if (!block) break;
    os::SetProgress(block->offset, bytes.size());
    try {
      builder.AddBlock(*block, std::exchange(damages, blocks.damages()) != blocks.damages());
    } catch (const protozero::exception&) {
      blocks.Reject(block->offset);
    }
  }
  if (builder.complete() && blocks.position() < bytes.size()) blocks.Reject(blocks.position());

  if (const std::optional<size_t> damage = blocks.first_damage()) {
    recording.integrity = Integrity::kDamaged;
    recording.problem = fmt::format("{} is damaged at byte {}", name, *damage);
  } else if (!builder.complete()) {
    recording.integrity = Integrity::kCut;
    recording.problem = builder.full()
                            ? fmt::format("{} needs over {} MB of memory", name, memory_limit >> 20)
                            : fmt::format("{} is cut short, or still being written", name);
  }
  if (!builder.started()) {
    return Fail("{}, and has no whole block to read: copy or record it again", recording.problem);
  }
  builder.Finish();
  PutInTimeOrder(recording);
  return recording;
}

Result<Recording> ReadRecording(const std::string& path) {
  const Result<std::string> bytes =
      ReadFileBytes(path, format::kFileHeaderSize,
                    [&](std::string_view head) { return CheckFileHeader(head, path); });
  if (!bytes) return bytes.error();
  return ParseRecording(*bytes, path);
}

}  // namespace hotwick::recording
