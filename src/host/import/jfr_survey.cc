#include "host/import/jfr_survey.h"

#include <algorithm>
#include <charconv>
#include <string_view>

#include "base/clock.h"

namespace hotwick::imports::jfr {
namespace {

using base::kNsPerMs;
constexpr size_t kMaxNotes = 32;

constexpr auto kKindNames = std::to_array<std::pair<std::string_view, Kind>>({
    {"jdk.ActiveSetting", Kind::kSetting},
    {"jdk.ActiveRecording", Kind::kRecording},
    {"jdk.JVMInformation", Kind::kJvm},
    {"jdk.DataLoss", Kind::kDataLoss},
    {"jdk.ExecutionSample", Kind::kExecution},
    {"jdk.CPUTimeSample", Kind::kCpuTime},
    {"jdk.CPUTimeSamplesLost", Kind::kCpuTimeLost},
    {"jdk.NativeMethodSample", Kind::kNative},
    {"profiler.WallClockSample", Kind::kWall},
    {"jdk.ThreadSleep", Kind::kSleep},
    {"jdk.JavaMonitorWait", Kind::kMonitorWait},
    {"jdk.JavaMonitorEnter", Kind::kMonitorEnter},
    {"jdk.ThreadPark", Kind::kPark},
    {"jdk.ObjectAllocationSample", Kind::kAllocation},
    {"jdk.ObjectAllocationInNewTLAB", Kind::kInTlab},
    {"jdk.ObjectAllocationOutsideTLAB", Kind::kOutsideTlab},
    {"jdk.JavaExceptionThrow", Kind::kException},
    {"jdk.JavaErrorThrow", Kind::kError},
    {"jdk.GarbageCollection", Kind::kGc},
    {"jdk.YoungGarbageCollection", Kind::kGeneration},
    {"jdk.OldGarbageCollection", Kind::kGeneration},
    {"jdk.GCHeapSummary", Kind::kHeap},
    {"jdk.GCPhasePause", Kind::kGcPause},
    {"jdk.ExecuteVMOperation", Kind::kOperation},
    {"jdk.Compilation", Kind::kCompilation},
    {"jdk.ThreadStart", Kind::kThreadStart},
    {"jdk.ThreadEnd", Kind::kThreadEnd},
    {"jdk.ClassLoad", Kind::kClassLoad},
    {"jdk.ClassUnload", Kind::kClassUnload},
    {"jdk.ResidentSetSize", Kind::kResidentSize},
    {"jdk.ContainerCPUThrottling", Kind::kThrottling},
});

// Of async-profiler's events, those whose interval is a time on the CPU.
constexpr auto kCpuClocks =
    std::to_array<std::string_view>({"cpu", "cpu-clock", "task-clock", "itimer", "ctimer"});

// Removes the number from the start of `text`.
uint64_t TakeNumber(std::string_view& text) {
  uint64_t number = 0;
  const char* const end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  text.remove_prefix(end - text.data());
  return number;
}

// "20 ms"; 0 for what is no time, such as "everyChunk".
uint64_t ParsePeriod(std::string_view text) {
  constexpr auto kUnits =
      std::to_array<std::pair<std::string_view, uint64_t>>({{"ns", 1},
                                                            {"us", 1000},
                                                            {"ms", kNsPerMs},
                                                            {"s", 1000 * kNsPerMs},
                                                            {"m", 60'000 * kNsPerMs}});
  const uint64_t count = TakeNumber(text);
  while (text.starts_with(' ')) text.remove_prefix(1);
  for (const auto& [unit, ns] : kUnits) {
    if (text == unit && count <= UINT64_MAX / ns) return count * ns;
  }
  return 0;
}

void AppendWords(std::string_view text, std::vector<std::string>& words) {
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    if (!word.empty()) words.emplace_back(word);
    text.remove_prefix(std::min(word.size() + 1, text.size()));
  }
}

// The JDK's is "OpenJDK … VM (25.472-b08) for linux-amd64 JRE (1.8.0_472-b08), built on …".
std::string ShortVersion(const std::string& version) {
  const size_t end = version.find("), built on");
  const size_t start = version.rfind('(', end);
  if (end == std::string::npos || start == std::string::npos) return version;
  return version.substr(start + 1, end - start - 1);
}

}  // namespace

Survey::Survey(Chunk& chunk, Sampling& sampling) : chunk_(chunk), sampling_(sampling) {
  for (const Type& type : chunk.types().all()) {
    const auto* found =
        std::ranges::find(kKindNames, type.name, [](auto row) { return row.first; });
    kinds_.push_back(found == kKindNames.end() ? Kind::kOther : found->second);
  }
  chunk.ForEachEvent([&](const Type& type, size_t, Cursor& cursor) {
    const Kind kind = KindOf(type);
    ++counts_[static_cast<size_t>(kind)];
    if (kind == Kind::kSetting || kind == Kind::kJvm || kind == Kind::kCpuTime ||
        kind == Kind::kHeap || kind == Kind::kGcPause) {
      const Record event(type, cursor);
      if (!cursor.failed()) Take(kind, event);
    }
    return true;
  });
  if (async_profiler_.contains("version")) TakeAsyncProfilerSettings();
  if (jvm_) process_ = Describe(*jvm_);
}

void Survey::Take(Kind kind, const Record& event) {
  if (kind == Kind::kSetting) TakeSetting(event);
  if (kind == Kind::kJvm) jvm_ = event;
  if (kind == Kind::kCpuTime) {
    // It is a whole number of microseconds, until it is turned into ticks.
    const uint64_t ns = (chunk_.DurationNs(event[Key::kPeriod]) + 500) / 1000 * 1000;
    if (shortest_cpu_time_ns_ == 0 || (ns != 0 && ns < shortest_cpu_time_ns_))
      shortest_cpu_time_ns_ = ns;
  }
  if (kind == Kind::kHeap) {
    HeapSizes& sizes = heaps_[event[Key::kId]];
    (chunk_.Text(event, Key::kState) == "Before GC" ? sizes.before : sizes.after) =
        event[Key::kSize];
  }
  if (kind == Kind::kGcPause) {
    const uint64_t start_ns = chunk_.TimeNs(event[Key::kTime]);
    gc_pauses_[start_ns + chunk_.DurationNs(event[Key::kDuration])] = start_ns;
  }
}

void Survey::TakeSetting(const Record& event) {
  const Type* const type = chunk_.types().WithId(event[Key::kId]);
  const Kind kind = type == nullptr ? Kind::kOther : KindOf(*type);
  if (kind == Kind::kOther) return;
  const std::string name = chunk_.Text(event, Key::kName);
  const std::string value = chunk_.Text(event, Key::kValue);
  for (const char* known : {"version", "event", "interval", "wall", "alloc"}) {
    if (name == known) async_profiler_[name] = value;
  }
  if (name == "hotwick") sampling_.writer = Writer::kHotwick;
  if (name == "note" && notes_.size() < kMaxNotes) notes_.push_back(value);
  TakeJdkSetting(kind, name, value);
}

void Survey::TakeJdkSetting(Kind kind, const std::string& name, const std::string& value) {
  if (name == "period") {
    if (kind == Kind::kExecution) sampling_.execution_ns = ParsePeriod(value);
    if (kind == Kind::kWall) sampling_.wall_ns = ParsePeriod(value);
    if (kind == Kind::kNative) sampling_.native_ns = ParsePeriod(value);
  }
  // Only the JDK has settings for this type.
  if (kind == Kind::kNative) {
    sampling_.writer = Writer::kJdk;
    sampling_.event.clear();
  }
  if (kind == Kind::kExecution && name == "enabled") sampling_.execution = value == "true";
  if (kind == Kind::kCpuTime && name == "enabled") sampling_.cpu_time = value == "true";
  if (kind == Kind::kMonitorEnter && name == "threshold") {
    sampling_.lock_threshold = ParsePeriod(value) == 0 ? "" : value;
  }
  if (kind == Kind::kException && name == "throttle") {
    sampling_.exception_throttle = value == "off" ? "" : value;
  }
}

// It writes 0 for an interval that was left to its default.
void Survey::TakeAsyncProfilerSettings() {
  const auto number = [&](const std::string& name, uint64_t otherwise) {
    std::string_view text = async_profiler_[name];
    const uint64_t given = TakeNumber(text);
    return given == 0 ? otherwise : given;
  };
  sampling_ = {.writer = Writer::kAsyncProfiler, .event = async_profiler_["event"]};
  sampling_.alloc_bytes = number("alloc", 0);
  if (async_profiler_.contains("wall")) {
    sampling_.wall_ns = number("wall", 50 * kNsPerMs);
  } else if (sampling_.event == "wall") {
    sampling_.wall_ns = number("interval", 50 * kNsPerMs);
  }
  if (std::ranges::count(kCpuClocks, sampling_.event) != 0) {
    sampling_.execution_ns = number("interval", 10 * kNsPerMs);
  }
}

recording::Process Survey::Describe(const Record& jvm) {
  constexpr int64_t kStartUpMs = 5000;
  const std::string name = chunk_.Text(jvm, Key::kName);
  const bool ours = sampling_.writer == Writer::kHotwick;
  recording::Process process{
      .pid = static_cast<uint32_t>(jvm[Key::kId]),
      .runtime = ours ? name : "hotspot",
      .runtime_version = ShortVersion(chunk_.Text(jvm, Key::kVersion)),
      .attached = static_cast<int64_t>(chunk_.header().start_ns / kNsPerMs) - kStartUpMs >
                  static_cast<int64_t>(jvm[Key::kLaunch])};
  if (!ours) process.command.emplace_back("java");
  AppendWords(chunk_.Text(jvm, Key::kOptions), process.command);
  AppendWords(chunk_.Text(jvm, Key::kArguments), process.command);
  return process;
}

HeapSizes Survey::HeapAround(uint64_t collection) const {
  const auto found = heaps_.find(collection);
  return found == heaps_.end() ? HeapSizes{} : found->second;
}

bool Survey::OverlapsGcPause(uint64_t time_ns, uint64_t duration_ns) const {
  const auto next = gc_pauses_.upper_bound(time_ns);
  return next != gc_pauses_.end() && next->second < time_ns + duration_ns;
}

}  // namespace hotwick::imports::jfr
