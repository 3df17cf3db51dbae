#include "host/recording/writer.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "host/recording/blocks.h"
#include "host/recording/event_records.h"
#include "host/recording/excerpt.h"
#include "host/recording/fields.h"
#include "host/recording/format.h"
#include "host/recording/frame_table.h"
#include "host/recording/heap_records.h"
#include "host/recording/in_use.h"
#include "host/recording/label_records.h"
#include "host/recording/records.h"
#include "host/recording/sample_columns.h"
#include "host/recording/stack_codec.h"
#include "host/recording/tap.h"

namespace hotwick::recording {
namespace {

// A block is written early when it reaches this size.
constexpr size_t kBlockSize = size_t{1} << 20;
// A new segment spells out its names again, so segments are long: these bound the writer's
// tables to some 20 MB, and what one bad byte can cost to ten minutes.
constexpr size_t kSegmentNodes = 600'000;
constexpr size_t kSegmentLabelBytes = size_t{8} << 20;
constexpr size_t kSegmentThreads = size_t{1} << 18;
constexpr uint64_t kSegmentAgeNs = 600'000'000'000;

// Of frames, threads and processes together.
constexpr size_t kFewEntries = 2048;
// A plain recording leaves little to forget, unless threads or processes come and go all the time.
constexpr size_t kManyEntries = size_t{1} << 18;
// A frame's texts count as an entry for each so many bytes.
constexpr size_t kEntryBytes = 512;

// Room that is never touched costs no memory, while growing into it would hold the whole table
// twice, at any time in weeks of running. One process's three sets of frames fit.
constexpr size_t kFramesOfLongRun = size_t{1} << 19;

// There are few of these. The reasons of broken stacks are the target's words, and may be many.
bool IsKeptForGood(const Frame& frame) {
  return frame.kind == FrameKind::kKernel ||
         (frame.kind == FrameKind::kMarker && !frame.name.starts_with(kBrokenFramePrefix));
}

size_t TextBytesOf(const Frame& frame) {
  return frame.name.size() + frame.source_file.size() + frame.module.size() + frame.build_id.size();
}

// What the current segment has defined. All goes by the writer's indexes.
struct Segment {
  uint64_t start_ns = 0;
  std::unordered_set<uint32_t> processes;
  std::unordered_set<uint32_t> threads;
  std::vector<uint32_t> frame_numbers;  // 0 until it is defined.
  uint32_t frame_count = 0;
  StackEncoder stacks;
  SampleColumns samples;
  std::vector<Allocation> allocations;  // Of the next block.
  EventEncoder events;
  std::unordered_map<std::string, uint32_t> label_numbers;  // By record.
  size_t label_bytes = 0;
};

}  // namespace

struct Writer::State {
  void StartSegment(uint64_t now_ns) {
    earlier_label_sets += static_cast<uint32_t>(segment.label_numbers.size());
    segment = Segment{.start_ns = now_ns, .frame_numbers = std::vector<uint32_t>(frames.size())};
    Define(format::block::kSettings, EncodeSettings(settings));
  }

  void Define(uint32_t tag, const std::string& record) {
    PutElement(records, tag, record);
    if (records.size() >= kBlockSize) WriteBlock(false);
  }

  void DefineProcess(uint32_t index) {
    segment.processes.insert(index);
    Process process = processes.at(index);
    if (const auto before = in_earlier_files.find(index); before != in_earlier_files.end()) {
      process = ProcessSince(std::move(process), before->second.cpu_ns, before->second.dropped);
    }
    Define(format::block::kProcess, EncodeProcess(index, process));
  }

  void DefineThread(uint32_t index) {
    const Thread& thread = threads.at(index);
    if (!segment.processes.contains(thread.process)) DefineProcess(thread.process);
    segment.threads.insert(index);
    Define(format::block::kThread, EncodeThread(index, thread));
  }

  uint32_t AddFrame(const Frame& frame) {
    const size_t known = frame_table.size();
    const uint32_t index = frame_table.Add(frame);
    if (frame_table.size() != known) text_bytes += TextBytesOf(frame);
    segment.frame_numbers.resize(frames.size());
    return index;
  }

  uint32_t FrameNumber(uint32_t index) {
    uint32_t& number = segment.frame_numbers.at(index);
    if (number == 0) {
      number = ++segment.frame_count;
      Define(format::block::kFrame, EncodeFrame(frames[index]));
    }
    return number;
  }

  // An index from an earlier segment gives no labels, rather than those of another set.
  uint32_t LabelsNumber(uint32_t index) const {
    const uint32_t number = index - earlier_label_sets;
    return index != 0 && number <= segment.label_numbers.size() ? number : 0;
  }

  // Also defines the thread, and all else that a sample with this stack needs.
  uint32_t StackNumber(uint32_t thread, std::span<const uint32_t> indexes) {
    if (!segment.threads.contains(thread)) DefineThread(thread);
    stack.clear();
    if (indexes.empty() || indexes.size() > format::kMaxStackDepth) {
      const Frame root{.name = std::string(indexes.empty() ? kUnknownFrame : kTruncatedFrame),
                       .kind = FrameKind::kMarker,
                       .unnamed = indexes.empty()};
      stack.push_back(FrameNumber(AddFrame(root)));
      if (!indexes.empty()) indexes = indexes.last(format::kMaxStackDepth - 1);
    }
    stack.resize(stack.size() + indexes.size());
    std::ranges::transform(indexes, stack.end() - std::ssize(indexes), [this](uint32_t frame) {
      const uint32_t known = segment.frame_numbers.at(frame);
      return known != 0 ? known : FrameNumber(frame);
    });
    return segment.stacks.Add(stack);
  }

  // It goes behind the allocations that it speaks of.
  void AddHeapRecord(uint32_t process, uint32_t tag, const std::string& record) {
    if (!segment.processes.contains(process)) DefineProcess(process);
    if (!segment.allocations.empty()) CloseColumns();
    Define(tag, record);
  }

  void WriteIfFull(uint64_t now_ns) {
    const size_t pending = segment.stacks.pending_size() + segment.samples.size() +
                           segment.allocations.size() * sizeof(Allocation) + segment.events.size();
    const bool full =
        segment.stacks.node_count() >= kSegmentNodes || segment.label_bytes >= kSegmentLabelBytes;
    if (!full && pending < kBlockSize) return;
    CloseColumns();
    WriteBlock(full);
    if (full) StartSegment(now_ns);
  }

  // Stacks and samples go behind the definitions that they use.
  void CloseColumns() {
    PutBytes(records, format::block::kStacks, segment.stacks.TakeRecord());
    PutBytes(records, format::block::kCpuSamples, segment.samples.TakeRecord());
    PutBytes(records, format::block::kAllocations, EncodeAllocations(segment.allocations));
    segment.allocations.clear();
    PutBytes(records, format::block::kEvents, segment.events.TakeRecord());
  }

  void WriteProgress(uint64_t now_ns, bool complete) {
    CloseColumns();
    std::string record;
    PutNumber(record, format::progress::kTime, now_ns);
    PutNumber(record, format::progress::kComplete, complete ? 1 : 0);
    PutElement(records, format::block::kProgress, record);
    const bool old = now_ns >= segment.start_ns + kSegmentAgeNs ||
                     segment.threads.size() >= kSegmentThreads ||
                     (tap != nullptr && tap->WantsNewSegment(now_ns));
    WriteBlock(complete || old);
    if (old) StartSegment(now_ns);
  }

  // Nothing is written after a failure, so a partial block can only be the file's last.
  void WriteBlock(bool ends_segment) {
    std::string bytes = std::exchange(file_header, {});
    const size_t header_size = bytes.size();
    if (status) status = blocks.Encode(records, ends_segment, bytes);
    if (status && tap != nullptr) {
      tap->Add(std::string_view{bytes}.substr(header_size), segment.start_ns, ends_segment);
    }
    if (status) status = os::WriteAll(file.get(), bytes, name);
    records.clear();
  }

  size_t entries() const {
    return frame_table.size() + text_bytes / kEntryBytes + threads.size() + processes.size();
  }

  os::Fd file;
  std::string name;
  Settings settings;
  std::string file_header = MakeFileHeader();
  Status status;
  BlockEncoder blocks;
  Tap* tap = nullptr;
  bool runs_long = false;
  std::string records;  // Of the next block.

  std::unordered_map<uint32_t, Process> processes;
  std::unordered_map<uint32_t, Process> in_earlier_files;
  std::unordered_map<uint32_t, Thread> threads;
  uint32_t next_process = 0;
  uint32_t next_thread = 0;
  size_t kept_entries = 0;  // By the last KeepOnly.
  std::vector<Frame> frames;
  FrameTable frame_table{frames};
  size_t text_bytes = 0;  // Of the frames.
  std::unordered_map<uint32_t, uint32_t> whole_methods;
  Segment segment;
  uint32_t earlier_label_sets = 0;
  std::vector<uint32_t> stack;  // Scratch space.
};

Writer::Writer(os::Fd file, std::string name, const Settings& settings)
    : state_(std::make_unique<State>()) {
  state_->file = std::move(file);
  state_->name = std::move(name);
  state_->settings = settings;
  state_->StartSegment(settings.start_ns);
}

Writer::~Writer() = default;

void Writer::CopyTo(Tap& tap) {
  state_->tap = &tap;
  state_->runs_long = true;
  state_->frames.reserve(kFramesOfLongRun);
}

bool Writer::IsCrowded() const {
  const size_t kept = state_->kept_entries;
  return state_->entries() >=
         kept + (state_->runs_long ? kept / 8 + kFewEntries : kept / 2 + kManyEntries);
}

void Writer::KeepOnly(const InUse& in_use) {
  State& state = *state_;
  std::vector<bool> kept = in_use.frames;
  kept.resize(state.frames.size());
  for (size_t index = 0; index < kept.size(); ++index) {
    if (IsKeptForGood(state.frames[index])) kept[index] = true;
    if (!kept[index]) state.segment.frame_numbers[index] = 0;
  }
  state.frame_table.KeepOnly(std::move(kept));
  state.whole_methods.clear();
  state.text_bytes = 0;
  for (const Frame& frame : state.frames) state.text_bytes += TextBytesOf(frame);
  std::unordered_set<uint32_t> processes = in_use.processes;
  std::erase_if(state.threads, [&](const auto& entry) {
    if (!in_use.threads.contains(entry.first)) return true;
    processes.insert(entry.second.process);
    return false;
  });
  std::erase_if(state.processes,
                [&](const auto& entry) { return !processes.contains(entry.first); });
  state.kept_entries = state.entries();
}

uint32_t Writer::AddProcess(const Process& process) {
  const uint32_t index = state_->next_process++;
  state_->processes[index] = process;
  state_->DefineProcess(index);
  if (state_->tap != nullptr) state_->tap->OnProcess(index, process);
  return index;
}

void Writer::UpdateProcess(uint32_t index, const Process& process) {
  if (state_->processes.at(index) == process) return;
  state_->processes[index] = process;
  state_->DefineProcess(index);
  if (state_->tap != nullptr) state_->tap->OnProcess(index, process);
}

uint32_t Writer::AddThread(const Thread& thread) {
  // Only a flight recorder lasts until the ids come round, and has forgotten nearly all by then.
  uint32_t index = 0;
  do {
    index = state_->next_thread;
    state_->next_thread = (index + 1) % format::kFirstSpareThread;
  } while (!state_->threads.try_emplace(index, thread).second);
  state_->DefineThread(index);
  return index;
}

void Writer::RenameThread(uint32_t index, const std::string& name) {
  if (state_->threads.at(index).name == name) return;
  state_->threads[index].name = name;
  state_->DefineThread(index);
}

uint32_t Writer::AddFrame(const Frame& frame) { return state_->AddFrame(frame); }

uint32_t Writer::WholeMethodOf(uint32_t frame) {
  const auto [entry, added] = state_->whole_methods.try_emplace(frame);
  if (added) entry->second = AddFrame(WithoutPlace(state_->frames.at(frame)));
  return entry->second;
}

std::string_view Writer::NameOf(uint32_t frame) const { return state_->frames.at(frame).name; }

const Frame& Writer::FrameOf(uint32_t frame) const { return state_->frames.at(frame); }

const Thread& Writer::ThreadOf(uint32_t index) const { return state_->threads.at(index); }

FrameKind Writer::KindOf(uint32_t frame) const { return state_->frames.at(frame).kind; }

// Spans have no end of ids, so a set is forgotten with its segment.
uint32_t Writer::AddLabelSet(const LabelSet& labels) {
  constexpr size_t kPerEntry = 96;
  std::string record = EncodeLabelSet(labels);
  if (record.empty()) return 0;
  auto& numbers = state_->segment.label_numbers;
  const auto [entry, added] = numbers.try_emplace(std::move(record), numbers.size() + 1);
  if (added) {
    state_->segment.label_bytes += entry->first.size() + kPerEntry;
    state_->Define(format::block::kLabelSet, entry->first);
  }
  return state_->earlier_label_sets + entry->second;
}

void Writer::AddCpuSample(uint64_t time_ns, uint32_t thread, std::span<const uint32_t> frames,
                          uint32_t weight, uint32_t labels) {
  if (weight == 0) return;
  state_->segment.samples.Add(time_ns, thread, state_->StackNumber(thread, frames), weight,
                              state_->LabelsNumber(labels));
  state_->WriteIfFull(time_ns);
}

void Writer::AddAllocation(Allocation allocation, std::span<const uint32_t> frames) {
  allocation.weight = std::clamp<uint64_t>(allocation.weight, 1, format::kMaxBytes);
  allocation.stack = state_->StackNumber(allocation.thread, frames);
  allocation.labels = state_->LabelsNumber(allocation.labels);
  state_->segment.allocations.push_back(allocation);
  state_->WriteIfFull(allocation.time_ns);
}

void Writer::AddObjectEnds(const ObjectEnds& ends) {
  state_->AddHeapRecord(ends.process, format::block::kObjectEnds, EncodeObjectEnds(ends));
}

void Writer::AddSweep(Sweep sweep) {
  sweep.least_weight = std::min(sweep.least_weight, format::kMaxBytes);
  state_->AddHeapRecord(sweep.process, format::block::kSweep, EncodeSweep(sweep));
  if (state_->tap != nullptr) state_->tap->OnSweep(sweep.process, sweep.collections);
}

void Writer::AddCollection(const Collection& collection) {
  state_->AddHeapRecord(collection.process, format::block::kCollection,
                        EncodeCollection(collection));
}

void Writer::AddHeapWalk(const HeapWalk& walk) {
  for (const TypeCount& count : walk.census) {
    state_->Define(format::block::kTypeCount, EncodeTypeCount(count));
  }
  for (const HeapPath& path : walk.paths)
    state_->Define(format::block::kHeapPath, EncodeHeapPath(path));
  state_->AddHeapRecord(walk.process, format::block::kHeapWalk, EncodeHeapWalk(walk));
}

void Writer::AddEvent(TimedEvent event, const EventTexts& texts, std::span<const uint32_t> frames) {
  if (event.weight == 0) return;
  event.weight = std::min(event.weight, format::kMaxEventWeight);
  event.duration_ns = std::min(event.duration_ns, format::kMaxEventWeight);
  if (!state_->segment.threads.contains(event.thread)) state_->DefineThread(event.thread);
  const bool has_stack = !frames.empty() || wire::AlwaysHasStack(event.kind);
  event.stack = has_stack ? state_->StackNumber(event.thread, frames) : 0;
  event.labels = state_->LabelsNumber(event.labels);
  state_->segment.events.Add(event, texts);
  if (state_->tap != nullptr) state_->tap->OnEvent(ThreadOf(event.thread).process, event, texts);
  state_->WriteIfFull(event.time_ns);
}

Status Writer::Flush(uint64_t now_ns) {
  state_->WriteProgress(now_ns, false);
  return state_->status;
}

Status Writer::Finish(uint64_t now_ns) {
  state_->WriteProgress(now_ns, true);
  return state_->status;
}

void Writer::Continue(os::Fd file, uint64_t start_ns) {
  State& state = *state_;
  state.runs_long = true;
  state.file = std::move(file);
  state.file_header = MakeFileHeader();
  state.settings.start_ns = start_ns;
  state.in_earlier_files = state.processes;
  state.records.clear();
  state.StartSegment(start_ns);
  for (const auto& [index, process] : state.processes) state.DefineProcess(index);
}

}  // namespace hotwick::recording
