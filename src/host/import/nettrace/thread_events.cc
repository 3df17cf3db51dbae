#include "host/import/nettrace/thread_events.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/import/nettrace/names.h"
#include "wire/dotnet_words.h"

namespace hotwick::imports::nettrace {
namespace {

using recording::EventKind;
using recording::TimedEvent;

// For ticks and for samples alike, and no setting changes it.
constexpr uint64_t kAllocationInterval = uint64_t{100} << 10;

uint64_t WeightOfSample(uint64_t size) {
  const auto bytes = static_cast<double>(std::max<uint64_t>(size, 1));
  return static_cast<uint64_t>(bytes / -std::expm1(-bytes / kAllocationInterval));
}

}  // namespace

void ThreadEvents::Add(const Event& event) {
  // A trace with both kinds tells of the same bytes twice.
  const bool has_samples = survey_.has(Kind::kAllocationSample);
  if (event.kind == (has_samples ? Kind::kAllocationSample : Kind::kAllocationTick)) {
    OnAllocation(event);
  }
  if (event.kind == Kind::kThrow) OnThrow(event);
  if (event.kind == Kind::kCatch) OnCatch(event);
  if (event.kind == Kind::kContentionStart) OnContentionStart(event);
  if (event.kind == Kind::kContentionStop) OnContentionStop(event);
  if (event.kind == Kind::kCompilationStart) OpenOn(event).compiling_since_ns = event.time_ns;
  if (event.kind == Kind::kMethodLoad) OnMethodLoad(event);
  if (event.kind == Kind::kAssemblyLoad) OnAssemblyLoad(event);
  if (event.kind == Kind::kPoolAdjustment) OnPoolAdjustment(event);
}

void ThreadEvents::Finish() {
  for (auto& [thread, open] : open_) EndThrow(open, {});
}

ThreadEvents::Open& ThreadEvents::OpenOn(const Event& event) {
  Open& open = open_[survey_.ThreadOf(event.thread)];
  if (open.dropped != event.dropped_by_writer) {
    EndThrow(open, {});
    open = {event.dropped_by_writer};
  }
  return open;
}

TimedEvent ThreadEvents::Begin(EventKind kind, const Event& event) {
  return {.kind = kind, .time_ns = event.time_ns, .thread = survey_.ThreadOf(event.thread)};
}

uint32_t ThreadEvents::StackWithType(const Event& event, const std::string& type) {
  return builder_.AddCall(builder_.OrUnknown(code_.StackOf(event)), builder_.AddType(type));
}

void ThreadEvents::OnAllocation(const Event& event) {
  const bool is_tick = event.kind == Kind::kAllocationTick;
  Cursor fields(event.payload);
  if (is_tick) fields.Read<uint32_t>();               // Its bytes, cut to 32 bits.
  fields.Bytes(sizeof(uint32_t) + sizeof(uint16_t));  // The heap, and the runtime's instance.
  const uint64_t since_last_tick = is_tick ? fields.Read<uint64_t>() : 0;
  fields.Pointer(event.pointer_size);  // Its type.
  const std::string type = SpellType(ToUtf8(fields.Utf16()));
  if (is_tick) fields.Read<uint32_t>();  // Which of a server's heaps.
  fields.Pointer(event.pointer_size);    // Its address.
  const auto size = fields.ReadOr<uint64_t>(0);
  fields.Require(std::max(size, since_last_tick) <= recording::format::kMaxBytes,
                 "an allocation is over the limit of 1 TB");
  builder_.settings().alloc_interval_bytes = kAllocationInterval;
  builder_.Add(recording::Allocation{.time_ns = event.time_ns,
                                     .thread = survey_.ThreadOf(event.thread),
                                     .stack = StackWithType(event, type),
                                     .size = size,
                                     .weight = is_tick ? since_last_tick : WeightOfSample(size)});
}

void ThreadEvents::OnThrow(const Event& event) {
  Cursor fields(event.payload);
  Throw thrown{Begin(EventKind::kException, event), SpellType(ToUtf8(fields.Utf16())),
               ToUtf8(fields.Utf16())};
  thrown.event.stack = StackWithType(event, thrown.type);
  Open& open = OpenOn(event);
  EndThrow(open, {});
  open.thrown = std::move(thrown);
}

void ThreadEvents::EndThrow(Open& open, std::string_view catcher) {
  if (!open.thrown) return;
  builder_.Add(open.thrown->event, {open.thrown->type, open.thrown->message, catcher});
  open.thrown.reset();
}

void ThreadEvents::OnCatch(const Event& event) {
  const uint32_t index = code_.FrameAt(Cursor(event.payload).Read<uint64_t>(), event);
  const recording::Frame frame = builder_.recording().frames[index];
  EndThrow(OpenOn(event), frame.unnamed ? "" : frame.name);
}

void ThreadEvents::OnContentionStart(const Event& event) {
  Cursor fields(event.payload);
  if (fields.Read<uint8_t>() != 0) return;  // One of the runtime's own locks.
  fields.Read<uint16_t>();                  // The runtime's instance.
  TimedEvent wait = Begin(EventKind::kLock, event);
  wait.stack = code_.StackOf(event);
  if (!fields.empty()) {  // From .NET 8 on.
    wait.numbers[0] = fields.Pointer(event.pointer_size);
    fields.Pointer(event.pointer_size);  // Its object.
    if (const auto holder = fields.Read<uint64_t>(); holder != 0) wait.numbers[1] = holder;
  }
  OpenOn(event).wait = wait;
  ++unended_waits_;
}

void ThreadEvents::OnContentionStop(const Event& event) {
  if (Cursor(event.payload).Read<uint8_t>() != 0) return;
  std::optional<TimedEvent> wait = std::exchange(OpenOn(event).wait, std::nullopt);
  if (!wait) return;
  wait->weight = wait->duration_ns = event.time_ns - std::min(event.time_ns, wait->time_ns);
  builder_.Add(*wait);
  --unended_waits_;
}

void ThreadEvents::OnMethodLoad(const Event& event) {
  const Method method = Method::In(event.payload);
  if (!method.is_compiled()) return;
  const recording::Frame frame = method.frame();
  const bool is_stub = frame.kind != recording::FrameKind::kManaged;
  TimedEvent compilation = Begin(is_stub ? EventKind::kStub : EventKind::kCompile, event);
  const auto since_ns = std::exchange(OpenOn(event).compiling_since_ns, std::nullopt);
  compilation.time_ns = std::min(event.time_ns, since_ns.value_or(event.time_ns));
  compilation.duration_ns = event.time_ns - compilation.time_ns;
  compilation.numbers[0] = method.size;
  builder_.Add(compilation, {frame.name, is_stub ? "" : wire::dotnet::TierIn(method.flags)});
}

void ThreadEvents::OnAssemblyLoad(const Event& event) {
  Cursor fields(event.payload);
  fields.Bytes(3 * sizeof(uint64_t) + sizeof(uint32_t));  // Three ids, and flags.
  const std::string name = ToUtf8(fields.Utf16());
  builder_.Add(Begin(EventKind::kAssemblyLoad, event), {name.substr(0, name.find(','))});
}

void ThreadEvents::OnPoolAdjustment(const Event& event) {
  constexpr uint32_t kStarvation = 6;
  Cursor fields(event.payload);
  fields.Read<double>();  // The throughput.
  const auto threads = fields.Read<uint32_t>();
  if (fields.Read<uint32_t>() != kStarvation) return;
  builder_.Add(
      Begin(EventKind::kExhausted, event),
      {"thread pool",
       fmt::format("Work has waited too long, so the pool grows to {} threads.", threads)});
}

}  // namespace hotwick::imports::nettrace
