#include "host/export/pprof.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "host/analysis/live.h"
#include "host/analysis/losses.h"
#include "host/analysis/memory.h"
#include "host/analysis/waits.h"
#include "host/export/gzip.h"
#include "host/export/spellings.h"
#include "host/export/totals.h"
#include "host/os/text.h"
#include "host/recording/fields.h"

namespace hotwick::exports {
namespace {

using recording::PushVarint;
using recording::PutElement;
using recording::PutNumber;

// The fields of a Profile.
enum : uint8_t {
  kSampleType = 1,
  kSample = 2,
  kMapping = 3,
  kLocation = 4,
  kFunction = 5,
  kStringTable = 6,
  kTimeNanos = 9,
  kDurationNanos = 10,
  kPeriodType = 11,
  kPeriod = 12,
  kComment = 13,
  kDefaultSampleType = 14,
};
// Those of its messages that are not numbers.
constexpr uint32_t kSampleLocations = 1;
constexpr uint32_t kSampleValues = 2;
constexpr uint32_t kSampleLabel = 3;
constexpr uint32_t kLocationLine = 4;

constexpr size_t kChunkSize = size_t{64} << 10;

// A message whose fields, from 1 on, are these numbers.
std::string Numbers(std::initializer_list<uint64_t> values) {
  std::string message;
  uint32_t tag = 0;
  for (const uint64_t value : values) PutNumber(message, ++tag, value);
  return message;
}

// A Profile's fields may come in any order, so each string, function and location is written where
// it is first needed.
class Encoder {
 public:
  Encoder(const recording::Recording& recording, Output& output, bool label_threads)
      : recording_(recording),
        label_threads_(label_threads),
        gzip_(output),
        has_location_(recording.frames.size()) {
    String("");
  }

  uint64_t String(std::string_view text) {
    const auto [entry, added] = strings_.try_emplace(os::ValidUtf8(text), strings_.size());
    if (added) Put(kStringTable, entry->first);
    return entry->second;
  }

  // Each is a name and a unit.
  void SetSampleTypes(std::initializer_list<std::pair<std::string_view, std::string_view>> types) {
    for (const auto& [name, unit] : types) Put(kSampleType, Numbers({String(name), String(unit)}));
  }
  void SetDefaultSampleType(std::string_view name) {
    PutNumber(profile_, kDefaultSampleType, String(name));
  }
  void AddComment(std::string_view text) { PutNumber(profile_, kComment, String(text)); }

  // Comes before the samples. `lost` is as DescribeLosses gives it.
  void Start(std::string_view period_type, std::string_view unit, uint64_t period,
             const std::string& lost) {
    Put(kPeriodType, Numbers({String(period_type), String(unit)}));
    PutNumber(profile_, kPeriod, period);
    PutNumber(profile_, kTimeNanos, recording_.settings.start_ns);
    PutNumber(profile_, kDurationNanos, recording_.end_ns - recording_.settings.start_ns);
    AddComment("Lost: " + os::TerminalSafe(lost));
    for (const recording::Thread& thread : recording_.threads) labels_.push_back(Labels(thread));
  }

  void AddSample(uint32_t stack, uint32_t thread, uint32_t labels,
                 std::initializer_list<uint64_t> numbers, std::string_view label = {},
                 std::string_view text = {}) {
    if (stack != listed_stack_) ListLocations(stack);
    std::string values;
    for (const uint64_t number : numbers) PushVarint(values, number);
    sample_.clear();
    PutElement(sample_, kSampleLocations, locations_);
    PutElement(sample_, kSampleValues, values);
    if (!text.empty()) PutElement(sample_, kSampleLabel, Numbers({String(label), String(text)}));
    for (const auto& [key, value] : recording_.label_sets[labels]) {
      const bool is_ours = key == label || key == "thread" || key == "pid" || key == "tid";
      PutElement(sample_, kSampleLabel,
                 Numbers({String(is_ours ? "label." + key : key), String(value)}));
    }
    Put(kSample, sample_.append(labels_[thread]));
  }

  void Finish() {
    for (const auto& [file, mapping] : mappings_) {
      // Id, start, limit, file offset, file, build id, and that it needs no symbolizing.
      Put(kMapping, Numbers({mapping.id, 0, mapping.limit, 0, file.first, file.second, 1}));
    }
    gzip_.Append(profile_);
    gzip_.Finish();
  }

 private:
  using Strings = std::pair<uint64_t, uint64_t>;
  struct Mapping {
    uint64_t id = 0;
    uint64_t limit = 0;
  };

  void Put(uint32_t tag, std::string_view bytes) {
    PutElement(profile_, tag, bytes);
    if (profile_.size() < kChunkSize) return;
    gzip_.Append(profile_);
    profile_.clear();
  }

  // A label is a key, and then a string or a number.
  std::string Labels(const recording::Thread& thread) {
    std::string labels;
    if (!label_threads_) return labels;
    PutElement(labels, kSampleLabel, Numbers({String("thread"), String(thread.name)}));
    PutElement(labels, kSampleLabel,
               Numbers({String("pid"), 0, recording_.processes[thread.process].pid}));
    PutElement(labels, kSampleLabel, Numbers({String("tid"), 0, thread.tid}));
    return labels;
  }

  // Leaf first. A location's id is its frame's index plus one.
  void ListLocations(uint32_t stack) {
    listed_stack_ = stack;
    locations_.clear();
    for (; stack != recording::kNoStack; stack = recording_.stacks[stack].parent) {
      const uint32_t index = recording_.stacks[stack].frame;
      PushVarint(locations_, index + 1);
      if (has_location_[index]) continue;
      has_location_[index] = true;
      const recording::Frame& frame = recording_.frames[index];
      std::string location = Numbers({index + 1, MappingOf(frame), AddressOf(frame)});
      PutElement(location, kLocationLine, Numbers({FunctionOf(frame), frame.line}));
      Put(kLocation, location);
    }
  }

  uint64_t MappingOf(const recording::Frame& frame) {
    // pprof calls a profile incomplete when a location has no mapping.
    const Strings file{String(frame.module.empty() ? "[anonymous]" : frame.module),
                       String(frame.build_id)};
    Mapping& mapping = mappings_.try_emplace(file, Mapping{mappings_.size() + 1}).first->second;
    mapping.limit = std::max(mapping.limit, AddressOf(frame) + 1);
    return mapping.id;
  }

  uint64_t FunctionOf(const recording::Frame& frame) {
    const Strings key{String(frame.name), String(frame.source_file)};
    const auto [entry, added] = functions_.try_emplace(key, functions_.size() + 1);
    // With no system name, pprof does not demangle the name, which would drop type arguments.
    if (added) Put(kFunction, Numbers({entry->second, key.first, 0, key.second}));
    return entry->second;
  }

  const recording::Recording& recording_;
  bool label_threads_;
  Gzip gzip_;
  std::string profile_;  // Not yet compressed.
  std::unordered_map<std::string, uint64_t> strings_;
  std::map<Strings, uint64_t> functions_;  // By name and file.
  std::map<Strings, Mapping> mappings_;    // By file and build id.
  std::vector<bool> has_location_;
  std::vector<std::string> labels_;  // By thread.
  uint32_t listed_stack_ = recording::kNoStack;
  std::string locations_;
  std::string sample_;
};

void EncodeCpu(const recording::Recording& recording, Encoder& encoder) {
  const uint64_t interval_ns = recording.settings.interval_ns;
  for (const char* first : {"cpu", "nanoseconds"}) encoder.String(first);
  if (interval_ns == 0) {
    encoder.SetSampleTypes({{"samples", "count"}});
  } else {
    encoder.SetSampleTypes({{"samples", "count"}, {"cpu", "nanoseconds"}});
  }
  encoder.Start("cpu", "nanoseconds", interval_ns,
                analysis::DescribeLosses(analysis::CountLosses(recording)));
  // An owner is a thread with a set of labels. Those without any come first.
  std::vector<std::pair<uint32_t, uint32_t>> owners;
  for (uint32_t thread = 0; thread < recording.threads.size(); ++thread)
    owners.emplace_back(thread, 0);
  recording::PairMap owner_indexes;
  const auto key_of = [&](const recording::CpuSample& sample) {
    if (sample.labels == 0) return std::pair(sample.stack, sample.thread);
    const auto [owner, added] =
        owner_indexes.Insert(sample.thread, sample.labels, static_cast<uint32_t>(owners.size()));
    if (added) owners.emplace_back(sample.thread, sample.labels);
    return std::pair(sample.stack, owner);
  };
  for (const Total& total : SumSamples(recording, key_of)) {
    const auto [thread, labels] = owners[total.owner];
    if (interval_ns == 0) {
      encoder.AddSample(total.stack, thread, labels, {total.weight});
    } else {
      encoder.AddSample(total.stack, thread, labels, {total.weight, total.weight * interval_ns});
    }
  }
}

void EncodeHeap(const recording::Recording& recording, analysis::Event event, Encoder& encoder) {
  encoder.SetSampleTypes({{"alloc_objects", "count"},
                          {"alloc_space", "bytes"},
                          {"inuse_objects", "count"},
                          {"inuse_space", "bytes"}});
  encoder.SetDefaultSampleType(event == analysis::Event::kLive ? "inuse_space" : "alloc_space");
  const auto losses = analysis::CountLostBytes(recording, analysis::Event::kAlloc);
  encoder.Start("space", "bytes", recording.settings.alloc_interval_bytes,
                analysis::DescribeLosses(losses) + ", in bytes");
  if (!analysis::HasCollection(recording)) {
    encoder.AddComment("No object was followed through a collection, so none counts as in use.");
  }
  struct Sums {
    analysis::Amount allocated;
    analysis::Amount live;
  };
  std::map<std::tuple<uint32_t, uint32_t, const recording::HeapPath*, uint32_t>, Sums> totals;
  const auto histories = analysis::HeapHistory::Of(recording);
  for (const recording::Allocation& allocation : recording.allocations) {
    const analysis::HeapHistory& history = histories[recording.threads[allocation.thread].process];
    Sums& sums = totals[{allocation.stack, allocation.thread, history.PathTo(allocation),
                         allocation.labels}];
    sums.allocated.Add(allocation.weight, allocation.size);
    sums.live.Add(history.LiveBytes(allocation), allocation.size);
  }
  for (const auto& [key, sums] : totals) {
    const auto [stack, thread, path, labels] = key;
    encoder.AddSample(stack, thread, labels,
                      {sums.allocated.whole_objects(), sums.allocated.bytes,
                       sums.live.whole_objects(), sums.live.bytes},
                      "path", os::TerminalSafe(SpellPath(path)));
  }
}

bool IsCounted(analysis::Event event) {
  return event == analysis::Event::kExceptions || event == analysis::Event::kProbe;
}

void StartTimed(const recording::Recording& recording, analysis::Event event, Encoder& encoder) {
  const std::string lost = analysis::DescribeLosses(analysis::CountLostEvents(recording, event));
  if (event == analysis::Event::kWall) {
    encoder.SetSampleTypes({{"samples", "count"}, {"wall", "nanoseconds"}});
    encoder.Start("wall", "nanoseconds", recording.settings.interval_ns, lost);
  } else if (IsCounted(event)) {
    const std::string_view name = event == analysis::Event::kProbe ? "hits" : "exceptions";
    encoder.SetSampleTypes({{name, "count"}});
    encoder.Start(name, "count", 1, lost);
  } else {
    encoder.SetSampleTypes({{"contentions", "count"}, {"delay", "nanoseconds"}});
    encoder.Start("contentions", "count", 1, lost + ", in nanoseconds");
  }
}

void EncodeTimed(const recording::Recording& recording, analysis::Event event, Encoder& encoder) {
  StartTimed(recording, event, encoder);
  struct Sums {
    uint64_t weight = 0;
    double contentions = 0;
  };
  std::map<std::tuple<uint32_t, uint32_t, uint32_t, uint32_t>, Sums> totals;
  for (const recording::TimedEvent& timed : recording.events) {
    if (analysis::EventOf(timed.kind) != event || !analysis::IsSample(timed)) continue;
    Sums& sums = totals[{timed.stack, timed.thread, timed.texts[0], timed.labels}];
    sums.weight += timed.weight;
    sums.contentions += event == analysis::Event::kLocks ? analysis::WaitsOf(timed) : 1;
  }
  for (const auto& [key, sums] : totals) {
    const auto [stack, thread, text, labels] = key;
    if (event == analysis::Event::kWall) {
      encoder.AddSample(stack, thread, labels,
                        {sums.weight, sums.weight * recording.settings.interval_ns}, "state",
                        recording.texts[text]);
    } else if (IsCounted(event)) {
      encoder.AddSample(stack, thread, labels, {sums.weight});
    } else {
      const auto count = static_cast<uint64_t>(std::round(std::min(sums.contentions, 0x1p62)));
      encoder.AddSample(stack, thread, labels, {count, sums.weight}, "lock", recording.texts[text]);
    }
  }
}

}  // namespace

void WritePprof(const recording::Recording& recording, analysis::Event event, Output& output,
                bool label_threads) {
  Encoder encoder(recording, output, label_threads);
  if (event == analysis::Event::kCpu) {
    EncodeCpu(recording, encoder);
  } else if (analysis::IsOfHeap(event)) {
    EncodeHeap(recording, event, encoder);
  } else {
    EncodeTimed(recording, event, encoder);
  }
  encoder.Finish();
}

}  // namespace hotwick::exports
