#include "host/recorder/profiles/event_profile.h"

#include <algorithm>

#include "host/recorder/profiles/labels.h"
#include "host/recorder/profiles/wait_states.h"

namespace hotwick::recorder {

using recording::EventKind;

namespace {

// A JVM's stack is taken as the exception is made. This removes the filling of its trace, and the
// constructors from Throwable's to its own. False if the stack is not of that kind.
bool CutJavaConstructors(const recording::Writer& writer, std::string_view type, Stack& stack) {
  const auto ends_with = [&](size_t size, std::string_view end) {
    return size > 1 && writer.NameOf(stack[size - 1]).ends_with(end);
  };
  if (!ends_with(stack.size(), "java.lang.Throwable.fillInStackTrace")) return false;
  while (ends_with(stack.size(), ".fillInStackTrace")) stack.pop_back();
  const std::string own = std::string(type) + ".<init>";
  size_t size = stack.size();
  while (ends_with(size, ".<init>") && writer.NameOf(stack[size - 1]) != own) --size;
  while (size > 1 && writer.NameOf(stack[size - 1]) == own) stack.resize(--size);
  return true;
}

// The end of a wait for a .NET Lock is reported by managed code, which is no part of the wait.
void CutContentionEvent(const recording::Writer& writer, Stack& stack) {
  const auto reports = std::ranges::find_if(stack.begin() + 1, stack.end(), [&](uint32_t frame) {
    const std::string_view name = writer.NameOf(frame);
    return name.starts_with("System.Diagnostics.Tracing.") && name.ends_with("ContentionStop");
  });
  stack.erase(reports, stack.end());
}

// The kinds that only the recorder writes, and that readers take for its word.
bool IsOurOwn(EventKind kind) {
  return kind == EventKind::kHit || kind == EventKind::kSummary || kind == EventKind::kCrash ||
         kind == EventKind::kSave;
}

// .NET raises the same exception for a thread that it cannot start as for a full heap.
bool StartsDotnetThread(const recording::Writer& writer, const Stack& stack) {
  return !stack.empty() && writer.NameOf(stack.back()).starts_with("System.Threading.Thread.") &&
         writer.NameOf(stack.back()).find("Start") != std::string_view::npos;
}

}  // namespace

void EventProfile::Add(const wire::EventRecord& record, std::string_view tail,
                       std::string_view labels) {
  if (static_cast<size_t>(record.kind) >= wire::kEventKinds) return;
  recording::EventTexts texts;
  for (size_t slot = 0; slot < texts.size(); ++slot) {
    if (record.text_sizes[slot] > wire::kMaxEventTextBytes) return drops_.Add(Drops::kMalformed);
    texts[slot] = tail.substr(0, record.text_sizes[slot]);
    tail.remove_prefix(texts[slot].size());
  }
  recording::TimedEvent event{.kind = record.kind,
                              .time_ns = record.time_ns,
                              .duration_ns = record.duration_ns,
                              .weight = record.weight,
                              .thread = threads_.IndexOf(record.tid, record.time_ns),
                              .numbers = record.numbers};
  if (record.dropped != 0 && !wire::AlwaysHasStack(record.kind) &&
      record.kind != EventKind::kOutOfMemory) {
    event.kind = EventKind::kLost;
    return writer_.AddEvent(event, {wire::ShapeOf(record.kind).type});
  }
  if (IsOurOwn(record.kind)) return drops_.Add(Drops::kMalformed);
  if (uint64_t& holder = event.numbers[1]; record.kind == EventKind::kLock) {
    holder = threads_.VisibleTid(holder, record.time_ns).value_or(wire::kNotKnown);
  }
  if (record.kind == EventKind::kException) {
    return throws_.Add(event, texts, StackOf(record, tail, texts[0]), labels);
  }
  const Stack stack = StackOf(record, tail, texts[0]);
  if (record.kind == EventKind::kWall && record.dropped == 0 && texts[0].empty()) {
    texts[0] = StateOfPark(stack, writer_);
  }
  event.labels = LabelsIndex(writer_, labels);
  if (record.kind == EventKind::kOutOfMemory && StartsDotnetThread(writer_, stack)) {
    texts[0] = "threads";
  }
  writer_.AddEvent(event, texts, stack);
}

Stack EventProfile::StackOf(const wire::EventRecord& record, std::string_view frames,
                            std::string_view name) {
  if (record.dropped != 0) return {MarkerFrame(writer_, recording::kDroppedFrame)};
  if (frames.empty() && !wire::AlwaysHasStack(record.kind)) return {};
  Stack stack = catalog_.StackOf(frames, record.truncated != 0);
  if (record.from_callback != 0) catalog_.CutCallback(stack);
  if (record.kind == EventKind::kLock) CutContentionEvent(writer_, stack);
  if (record.kind == EventKind::kException || record.kind == EventKind::kExhausted) {
    catalog_.CutDispatch(stack);
  }
  if (record.kind == EventKind::kException) {
    if (CutJavaConstructors(writer_, name, stack)) catalog_.CutCallback(stack);
    stack.push_back(FrameOfType(name));
  }
  return stack;
}

Drops EventProfile::drops() const {
  Drops all = drops_;
  all.Add(Drops::kExceptionTexts, throws_.crowded_out());
  return all;
}

uint32_t EventProfile::FrameOfType(std::string_view name) {
  if (const auto known = type_frames_.find(name); known != type_frames_.end()) return known->second;
  if (name.empty() || type_frames_.size() == kMaxTypes) {
    if (!name.empty()) drops_.Add(Drops::kExceptionTypes);
    return MarkerFrame(writer_, recording::kUnknownFrame);
  }
  const uint32_t frame = writer_.AddFrame({std::string(name), recording::FrameKind::kType});
  type_frames_.emplace(name, frame);
  return frame;
}

}  // namespace hotwick::recorder
