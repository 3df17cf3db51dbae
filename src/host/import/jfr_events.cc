#include "host/import/jfr_events.h"

#include <algorithm>
#include <string>
#include <utility>

#include "host/os/progress.h"
#include "host/recording/jfr_states.h"

namespace hotwick::imports::jfr {
namespace {

using recording::EventKind;
using recording::kNoStack;
using recording::TimedEvent;

constexpr size_t kMostReserved = size_t{1} << 24;  // Samples, before they are known to be good.

// "java.util.concurrent.locks.ReentrantLock" for its "$NonfairSync"; empty for what is no lock.
std::string_view LockOf(std::string_view blocker) {
  constexpr std::string_view kPackage = "java.util.concurrent.locks.";
  const std::string_view outer = blocker.substr(0, blocker.find('$'));
  return outer.starts_with(kPackage) && outer.ends_with("Lock") ? outer : "";
}

std::string_view StateOf(std::string_view state, Writer writer) {
  // To async-profiler, every system call is a sleep.
  if (state == "STATE_SLEEPING" && writer != Writer::kHotwick) return "waiting";
  const auto* found = std::ranges::find(recording::kJfrStates, state, &recording::JfrState::theirs);
  return found == recording::kJfrStates.end() ? "unknown" : found->ours;
}

// The JDK takes the stack in Throwable's constructor. Returns the one that made the exception.
uint32_t WithoutConstructors(const recording::Recording& recording, uint32_t stack,
                             std::string_view type) {
  constexpr std::string_view kConstructor = ".<init>";
  constexpr int kMostConstructors = 32;
  uint32_t maker = stack;
  for (int depth = 0; depth < kMostConstructors; ++depth) {
    const auto [parent, frame] = recording.stacks[stack];
    const std::string_view name = recording.frames[frame].name;
    if (parent == kNoStack || !name.ends_with(kConstructor)) break;
    if (name.substr(0, name.size() - kConstructor.size()) == type) maker = parent;
    stack = parent;
  }
  return maker;
}

}  // namespace

EventReader::EventReader(Chunk& chunk, const Survey& survey, uint32_t process, Import& import)
    : chunk_(chunk),
      survey_(survey),
      process_(process),
      import_(import),
      by_cpu_time_(survey.Has(Kind::kCpuTime) ||
                   (sampling_.cpu_time && !survey.Has(Kind::kExecution))) {
  // The CPU's period comes first, so that each of its samples counts once.
  const bool executes = sampling_.execution || survey.Has(Kind::kExecution);
  if (by_cpu_time_) import.scale.Offer(survey.shortest_cpu_time_ns());
  if (!by_cpu_time_ && executes) import.scale.Offer(sampling_.execution_ns);
  const bool only_wall = !survey.Has(Kind::kExecution) || sampling_.event == "wall" ||
                         (sampling_.writer == Writer::kAsyncProfiler && sampling_.event.empty());
  if (import.scale.interval_ns() == 0 && only_wall) import.scale.Offer(sampling_.wall_ns);
  // Without the time in which threads ran, the waits would pass for all of it.
  jdk_wall_ = sampling_.writer == Writer::kJdk && executes && import.scale.interval_ns() != 0;
}

void EventReader::ReadAll() {
  constexpr uint64_t kEventsBetweenChecks = 256;
  std::vector<recording::CpuSample>& samples = builder_.recording().samples;
  const size_t room = samples.size() + std::min(survey_.Count(Kind::kExecution), kMostReserved);
  if (room > samples.capacity()) samples.reserve(std::max(room, 2 * samples.capacity()));
  const std::vector<Type>& types = chunk_.types().all();
  std::vector<Gaps::Unshown> unshown(types.size());
  uint64_t count = 0;
  size_t reported = 0;
  chunk_.ForEachEvent([&](const Type& type, size_t offset, Cursor& cursor) {
    const Kind kind = survey_.KindOf(type);
    Gaps::Unshown& left_out = unshown[type.index];
    if (kind == Kind::kOther) {
      if (left_out.count++ == 0) left_out.has_stack = Record(type, cursor)[Key::kStack] != 0;
      return true;
    }
    const Record event(type, cursor);
    if (cursor.failed()) {
      chunk_.Blame(offset, "an event is shorter than its type");
    } else if (!Read(kind, event)) {
      left_out = {left_out.count + 1, event[Key::kStack] != 0};
    }
    if (++count % kEventsBetweenChecks != 0) return true;
    os::AddProgress(offset - std::exchange(reported, offset));
    return !builder_.full();
  });
  for (const Type& type : types) {
    const auto [events, has_stack] = unshown[type.index];
    if (events == 0) continue;
    Gaps::Unshown& sum = import_.gaps.unshown[type.name];
    sum = {sum.count + events, sum.has_stack || has_stack};
  }
}

bool EventReader::Read(Kind kind, const Record& event) {
  switch (kind) {
    case Kind::kSetting:
    case Kind::kRecording:
    case Kind::kJvm:
      return true;
    case Kind::kDataLoss:
      import_.gaps.lost_bytes += event[Key::kSize];
      return true;
    case Kind::kExecution:
      return ReadExecution(event);
    case Kind::kCpuTime:
      ReadCpuTime(event);
      return true;
    case Kind::kCpuTimeLost:
      ReadLostSamples(event);
      return true;
    case Kind::kNative:
      return jdk_wall_ && ReadWall(event);
    case Kind::kWall:
      return ReadWall(event);
    case Kind::kSleep:
      return ReadWait(event, "sleeping");
    case Kind::kMonitorWait:
      return ReadWait(event, "waiting");
    case Kind::kMonitorEnter:
      return ReadLock(event, names_.ClassName(event));
    case Kind::kPark:
      return ReadPark(event);
    case Kind::kAllocation:
      // The events of TLABs stand for the same bytes, and tell more.
      return !survey_.Has(Kind::kInTlab) && ReadAllocation(event, event[Key::kWeight]);
    case Kind::kInTlab:
      return ReadAllocation(event, event[Key::kWeight]);
    case Kind::kOutsideTlab:
      return (survey_.Has(Kind::kInTlab) || !survey_.Has(Kind::kAllocation)) &&
             ReadAllocation(event, event[Key::kSize]);
    case Kind::kException:
      import_.gaps.exceptions = true;
      import_.gaps.exception_throttle = sampling_.exception_throttle;
      return ReadException(event);
    case Kind::kError:
      import_.gaps.errors = true;
      return survey_.Has(Kind::kException) || ReadException(event);
    default:
      return ReadRuntime(kind, event);
  }
}

bool EventReader::ReadExecution(const Record& event) {
  // async-profiler has written wall time as these too. Only then has it given them a state.
  if (sampling_.writer == Writer::kAsyncProfiler && sampling_.wall_ns != 0) {
    const std::string state = chunk_.Text(event, Key::kState);
    const bool has_state = !state.empty() && state != "STATE_DEFAULT";
    if (has_state || sampling_.event == "wall") return ReadWall(event);
  }
  if (by_cpu_time_ && !jdk_wall_) return false;
  recording::CpuSample sample{chunk_.TimeNs(event[Key::kTime]), names_.Thread(event),
                              names_.Stack(event)};
  if (jdk_wall_) AddRunning(sample, sampling_.execution_ns);
  if (by_cpu_time_) return true;
  sample.weight = import_.scale.Weigh(Scale::Clock::kCpu, sample.thread, sampling_.execution_ns);
  builder_.Add(sample);
  if (sampling_.writer == Writer::kJdk) import_.gaps.jdk_samples = true;
  if (sampling_.execution_ns == 0) import_.gaps.counted = sampling_.event;
  return true;
}

void EventReader::ReadCpuTime(const Record& event) {
  const uint64_t period_ns = chunk_.DurationNs(event[Key::kPeriod]);
  recording::CpuSample sample{chunk_.TimeNs(event[Key::kTime]), names_.Thread(event),
                              event[Key::kFailed] != 0
                                  ? names_.Marker("[broken: JFR's walk failed]")
                                  : names_.Stack(event)};
  sample.weight = import_.scale.Weigh(Scale::Clock::kCpu, sample.thread, period_ns);
  builder_.Add(sample);
}

void EventReader::ReadLostSamples(const Record& event) {
  const uint32_t thread = names_.Thread(event);
  const uint64_t count = std::min<uint64_t>(event[Key::kCount], INT32_MAX);
  if (count == 0) return;
  const uint64_t period_ns = std::min<uint64_t>(
      std::max(survey_.shortest_cpu_time_ns(), import_.scale.interval_ns()), UINT32_MAX);
  const uint64_t weight = import_.scale.Weigh(Scale::Clock::kCpu, thread, count * period_ns);
  builder_.Add(recording::CpuSample{chunk_.TimeNs(event[Key::kTime]), thread,
                                    names_.Marker(recording::kDroppedFrame), weight});
  builder_.process(process_).dropped["by JFR"] += weight;
}

// A wall event is large. So the more there are, the more of a thread's samples one stands for.
void EventReader::AddRunning(const recording::CpuSample& sample, uint64_t period_ns) {
  constexpr uint64_t kEventsToAStep = 4096;
  std::vector<uint64_t>& running_ns = import_.running_ns;
  if (sample.thread >= running_ns.size()) running_ns.resize(sample.thread + 1);
  uint64_t& sum_ns = running_ns[sample.thread];
  sum_ns += period_ns;
  if (sum_ns <= import_.running_events / kEventsToAStep * period_ns) return;
  ++import_.running_events;
  const uint64_t since_ns = std::min(sum_ns, sample.time_ns);
  AddWall({.time_ns = std::max(sample.time_ns - since_ns, builder_.settings().start_ns),
           .duration_ns = std::exchange(sum_ns, 0),
           .thread = sample.thread,
           .stack = sample.stack},
          "running");
}

bool EventReader::ReadWall(const Record& event) {
  const uint64_t period_ns = jdk_wall_ ? sampling_.native_ns : sampling_.wall_ns;
  if (period_ns == 0 || import_.scale.interval_ns() == 0) return false;
  const uint64_t count = event.field(Key::kCount) == nullptr ? 1 : event[Key::kCount];
  if (count > UINT64_MAX / period_ns) return false;
  TimedEvent wall = Begin(EventKind::kWall, event);
  wall.duration_ns = count * period_ns;
  wall.stack = names_.Stack(event);
  // To the JDK, all native code is runnable, whether or not it blocks.
  AddWall(wall, jdk_wall_ ? "unknown" : StateOf(chunk_.Text(event, Key::kState), sampling_.writer));
  return true;
}

bool EventReader::ReadWait(const Record& event, std::string_view state) {
  // Where wall time was sampled, the samples hold the wait.
  if (!jdk_wall_) return survey_.Has(Kind::kWall);
  TimedEvent wall = Begin(EventKind::kWall, event);
  wall.stack = names_.Stack(event);
  AddWall(wall, state);
  return true;
}

void EventReader::AddWall(TimedEvent wall, std::string_view state) {
  if (wall.duration_ns == 0) return;
  wall.weight = import_.scale.Weigh(Scale::Clock::kWall, wall.thread, wall.duration_ns);
  import_.gaps.jdk_wall = import_.gaps.jdk_wall || jdk_wall_;
  Add(wall, {state});
}

bool EventReader::ReadPark(const Record& event) {
  const std::string_view lock = LockOf(names_.ClassName(event));
  return lock.empty() ? ReadWait(event, "waiting") : ReadLock(event, lock);
}

bool EventReader::ReadLock(const Record& event, std::string_view type) {
  TimedEvent lock = Begin(EventKind::kLock, event);
  lock.weight = lock.duration_ns;
  lock.stack = names_.Stack(event);
  if (event[Key::kAddress] != 0) lock.numbers[0] = event[Key::kAddress];
  Add(lock, {type});
  import_.gaps.lock_threshold = sampling_.lock_threshold;
  ReadWait(event, "blocked");
  return true;
}

bool EventReader::ReadAllocation(const Record& event, uint64_t weight) {
  if (weight > recording::format::kMaxBytes) return false;
  const uint64_t size = std::min(event[Key::kSize], recording::format::kMaxBytes);
  if (size == 0) import_.gaps.no_sizes = true;
  const uint32_t stack = names_.Stack(event);
  builder_.Add(recording::Allocation{chunk_.TimeNs(event[Key::kTime]), names_.Thread(event),
                                     builder_.AddCall(stack, names_.TypeFrame(event)), size,
                                     std::max(weight, size)});
  return true;
}

bool EventReader::ReadException(const Record& event) {
  const recording::Recording& recording = builder_.recording();
  const std::string& type = names_.ClassName(event);
  const uint32_t stack = names_.Stack(event);
  // An Error raises this event twice: in Throwable's constructor, and again in its own.
  if (survey_.Has(Kind::kException) &&
      recording.frames[recording.stacks[stack].frame].name == "java.lang.Error.<init>") {
    return true;
  }
  TimedEvent thrown = Begin(EventKind::kException, event);
  thrown.duration_ns = 0;
  thrown.stack =
      builder_.AddCall(WithoutConstructors(recording, stack, type), names_.TypeFrame(event));
  Add(thrown, {type, chunk_.Text(event, Key::kMessage)});
  return true;
}

TimedEvent EventReader::Begin(EventKind kind, const Record& event) {
  const uint64_t time_ns = chunk_.TimeNs(event[Key::kTime]);
  const uint64_t duration_ns = chunk_.DurationNs(event[Key::kDuration]);
  // Of what began before the recording, only the part within it is kept.
  const uint64_t early_ns =
      std::min(duration_ns, std::max(time_ns, builder_.settings().start_ns) - time_ns);
  return {.kind = kind,
          .time_ns = time_ns + early_ns,
          .duration_ns = duration_ns - early_ns,
          .thread = names_.Thread(event)};
}

void EventReader::Add(const TimedEvent& event, const recording::EventTexts& texts) {
  if (event.weight != 0) builder_.settings().groups.Add(wire::ShapeOf(event.kind).group);
  builder_.Add(event, texts);
}

}  // namespace hotwick::imports::jfr
