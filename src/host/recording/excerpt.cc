#include "host/recording/excerpt.h"

#include <algorithm>

#include "host/recording/blocks.h"
#include "host/recording/event_records.h"
#include "host/recording/fields.h"
#include "host/recording/format.h"
#include "host/recording/heap_records.h"
#include "host/recording/records.h"

namespace hotwick::recording {
namespace {

// One segment, in as many blocks as it takes.
class SegmentEncoder {
 public:
  SegmentEncoder(std::string before, const Settings& settings) : bytes_(std::move(before)) {
    Add(format::block::kSettings, EncodeSettings(settings));
  }

  void Add(uint32_t tag, const std::string& record) {
    PutElement(records_, tag, record);
    if (records_.size() >= kBlockSize) WriteBlock(false);
  }

  Result<std::string> Finish(const std::string& progress) {
    PutElement(records_, format::block::kProgress, progress);
    WriteBlock(true);
    if (!status_) return status_.error();
    return std::move(bytes_);
  }

 private:
  static constexpr size_t kBlockSize = size_t{1} << 20;

  void WriteBlock(bool last) {
    if (status_) status_ = blocks_.Encode(records_, last, bytes_);
    records_.clear();
  }

  BlockEncoder blocks_;
  Status status_;
  std::string records_;
  std::string bytes_;
};

// Of a wait that began earlier, only the rest counts. Anything else that reaches into the excerpt,
// such as a slow call or a pause, is one whole.
void CutToStart(uint64_t start_ns, TimedEvent& event) {
  const uint64_t gone_ns = start_ns - event.time_ns;
  if (gone_ns >= event.duration_ns) {
    event.weight = 0;
  } else if (wire::AlwaysHasStack(event.kind)) {
    const uint64_t left_ns = event.duration_ns - gone_ns;
    event.weight = static_cast<uint64_t>(__uint128_t{event.weight} * left_ns / event.duration_ns);
    event.time_ns = start_ns;
    event.duration_ns = left_ns;
  }
}

void CountCollectionsFrom(uint64_t start_ns, Recording& recording) {
  std::vector<uint32_t> earlier(recording.processes.size());
  for (Sweep& sweep : recording.sweeps) {
    uint32_t& before = earlier[sweep.process];
    if (sweep.time_ns < start_ns) before = std::max(before, sweep.collections);
    sweep.collections -= std::min(sweep.collections, before);
  }
  for (Allocation& allocation : recording.allocations) {
    const uint32_t before = earlier[recording.threads[allocation.thread].process];
    allocation.collections_before -= std::min(allocation.collections_before, before);
  }
}

}  // namespace

bool HasLostItsStart(const Process& process) {
  return std::ranges::any_of(
      process.notes, [](const std::string& note) { return note.starts_with(kExcerptNote); });
}

Process ProcessSince(Process process, uint64_t cpu_ns,
                     const std::map<std::string, uint64_t>& dropped) {
  process.cpu_ns -= std::min(process.cpu_ns, cpu_ns);
  for (const auto& [reason, count] : dropped) {
    process.dropped[reason] -= std::min(process.dropped[reason], count);
  }
  std::erase_if(process.dropped, [](const auto& entry) { return entry.second == 0; });
  return process;
}

Result<std::string> EncodeHead(const Excerpt& excerpt) {
  SegmentEncoder segment(MakeFileHeader(), excerpt.settings);
  for (const auto& [index, part] : excerpt.parts) {
    segment.Add(format::block::kProcess, EncodeProcess(index, part.process));
    if (part.collections_before == 0) continue;
    segment.Add(format::block::kSweep, EncodeSweep({.process = index,
                                                    .time_ns = excerpt.start_ns - 1,
                                                    .collections = part.collections_before}));
  }
  std::string progress;
  PutNumber(progress, format::progress::kTime, excerpt.start_ns);
  PutNumber(progress, format::progress::kKeptFrom, excerpt.start_ns);
  return segment.Finish(progress);
}

Result<std::string> EncodeTail(const Excerpt& excerpt) {
  SegmentEncoder segment({}, excerpt.settings);
  std::map<uint32_t, uint32_t> threads;  // By process.
  for (const auto& [index, part] : excerpt.parts) {
    segment.Add(format::block::kProcess, EncodeProcess(index, part.process));
  }
  for (const Excerpt::Event& event : excerpt.events) {
    const auto [thread, added] =
        threads.try_emplace(event.process, format::kFirstSpareThread + threads.size());
    if (added) {
      segment.Add(format::block::kThread,
                  EncodeThread(thread->second, {event.process, 0, "[no thread]"}));
    }
    EventEncoder encoder;
    encoder.Add({.kind = event.kind,
                 .time_ns = event.time_ns,
                 .thread = thread->second,
                 .stack = 0,
                 .numbers = event.numbers},
                {event.texts[0], event.texts[1], event.texts[2]});
    segment.Add(format::block::kEvents, encoder.TakeRecord());
  }
  std::string progress;
  PutNumber(progress, format::progress::kTime, excerpt.end_ns);
  PutNumber(progress, format::progress::kComplete, 1);
  return segment.Finish(progress);
}

void ForgetBefore(uint64_t start_ns, Recording& recording) {
  if (start_ns <= recording.settings.start_ns) return;
  recording.settings.start_ns = start_ns;
  CountCollectionsFrom(start_ns, recording);
  const auto is_earlier = [&](const auto& item) { return item.time_ns < start_ns; };
  std::erase_if(recording.samples, is_earlier);
  std::erase_if(recording.allocations, is_earlier);
  std::erase_if(recording.sweeps, is_earlier);
  std::erase_if(recording.collections, is_earlier);
  for (TimedEvent& event : recording.events) {
    if (is_earlier(event)) CutToStart(start_ns, event);
  }
  std::erase_if(recording.events, [](const TimedEvent& event) { return event.weight == 0; });
}

}  // namespace hotwick::recording
