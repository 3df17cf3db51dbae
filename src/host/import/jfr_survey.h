#pragma once

// Events come in no order, and what some mean depends on others. So a chunk is surveyed first.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "host/import/jfr_chunk.h"
#include "host/recording/model.h"

namespace hotwick::imports::jfr {

// The types of events that we read. jfr_survey.cc has their names.
enum class Kind : uint8_t {
  kOther,
  kSetting,
  kRecording,
  kJvm,
  kDataLoss,
  kExecution,
  kCpuTime,
  kCpuTimeLost,
  kNative,
  kWall,
  kSleep,
  kMonitorWait,
  kMonitorEnter,
  kPark,
  kAllocation,
  kInTlab,
  kOutsideTlab,
  kException,
  kError,
  kGc,
  kGeneration,
  kHeap,
  kGcPause,
  kOperation,
  kCompilation,
  kThreadStart,
  kThreadEnd,
  kClassLoad,
  kClassUnload,
  kResidentSize,
  kThrottling,
};
inline constexpr size_t kKinds = static_cast<size_t>(Kind::kThrottling) + 1;

enum class Writer : uint8_t { kUnknown, kJdk, kAsyncProfiler, kHotwick };

// How events were taken. It holds until a later chunk says otherwise. A period of 0 is not known.
struct Sampling {
  Writer writer = Writer::kUnknown;
  uint64_t execution_ns = 0;
  uint64_t native_ns = 0;
  uint64_t wall_ns = 0;
  uint64_t alloc_bytes = 0;
  bool execution = true;           // Whether the JDK takes execution samples.
  bool cpu_time = false;           // Whether the JDK samples CPU time.
  std::string event;               // What async-profiler's execution samples count.
  std::string lock_threshold;      // As the JDK spells it.
  std::string exception_throttle;  // Likewise.
};

struct HeapSizes {
  uint64_t before = wire::kNotKnown;
  uint64_t after = wire::kNotKnown;
};

class Survey {
 public:
  // Brings `sampling` up to date.
  Survey(Chunk& chunk, Sampling& sampling);

  Kind KindOf(const Type& type) const { return kinds_[type.index]; }
  size_t Count(Kind kind) const { return counts_[static_cast<size_t>(kind)]; }
  bool Has(Kind kind) const { return Count(kind) != 0; }
  const std::optional<recording::Process>& process() const { return process_; }
  // Those of the recording that hotwick made this from.
  const std::vector<std::string>& notes() const { return notes_; }
  uint64_t shortest_cpu_time_ns() const { return shortest_cpu_time_ns_; }
  HeapSizes HeapAround(uint64_t collection) const;
  bool OverlapsGcPause(uint64_t time_ns, uint64_t duration_ns) const;

 private:
  void Take(Kind kind, const Record& event);
  void TakeSetting(const Record& event);
  void TakeJdkSetting(Kind kind, const std::string& name, const std::string& value);
  void TakeAsyncProfilerSettings();
  recording::Process Describe(const Record& jvm);

  Chunk& chunk_;
  Sampling& sampling_;
  std::vector<Kind> kinds_;
  std::array<size_t, kKinds> counts_{};
  std::map<std::string, std::string> async_profiler_;  // Its settings.
  std::optional<Record> jvm_;
  std::optional<recording::Process> process_;
  std::vector<std::string> notes_;
  uint64_t shortest_cpu_time_ns_ = 0;
  std::map<uint64_t, HeapSizes> heaps_;
  std::map<uint64_t, uint64_t> gc_pauses_;  // From each one's end to its start.
};

}  // namespace hotwick::imports::jfr
