#pragma once

// The kinds of timed events. All have one shape from the runtime's callback to the file: a time, a
// duration, a weight, a thread, maybe a stack, three texts and three numbers. This table says what
// those mean. Its numbers and slots are stored in files, so it only grows.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace hotwick::wire {

// What -e turns on. The numbers are bit positions.
enum class EventGroup : uint8_t { kWall = 0, kLocks = 1, kExceptions = 2, kRuntime = 3 };
inline constexpr size_t kEventGroups = 4;

struct EventGroups {
  uint32_t bits = 0;

  constexpr bool has(EventGroup group) const { return (bits & BitOf(group)) != 0; }
  constexpr void Add(EventGroup group) { bits |= BitOf(group); }
  bool operator==(const EventGroups&) const = default;

 private:
  static constexpr uint32_t BitOf(EventGroup group) { return 1U << static_cast<unsigned>(group); }
};

enum class EventKind : uint8_t {
  kWall = 0,
  kLock = 1,
  kLockHolder = 2,
  kException = 3,
  kLost = 4,
  kCounter = 5,
  kGc = 6,
  kPause = 7,
  kVmStart = 8,
  kVmInit = 9,
  kVmDeath = 10,
  kThreadStart = 11,
  kThreadEnd = 12,
  kThreadRename = 13,
  kClassLoad = 14,
  kClassPrepare = 15,
  kClassUnload = 16,
  kAssemblyLoad = 17,
  kAssemblyUnload = 18,
  kCompile = 19,
  kCodeUnload = 20,
  kStub = 21,
  kRejit = 22,
  kNativeBind = 23,
  kExhausted = 24,
  kHit = 25,
  kSummary = 26,
  kCrash = 27,
  kThreadAtCrash = 28,
  kOutOfMemory = 29,
  kSave = 30,
};

inline constexpr size_t kEventTexts = 3;
inline constexpr size_t kEventNumbers = 3;
// A number that the runtime does not give.
inline constexpr uint64_t kNotKnown = UINT64_MAX;
using EventNumbers = std::array<uint64_t, kEventNumbers>;
inline constexpr EventNumbers kNoNumbers = {kNotKnown, kNotKnown, kNotKnown};

struct EventShape {
  std::string_view type;  // As jsonl spells it, and likewise the slots. An unused slot has no name.
  EventGroup group;
  std::array<std::string_view, kEventTexts> texts;
  std::array<std::string_view, kEventNumbers> numbers;
};

// By EventKind. A time is when the event began. The first four kinds always have a stack.
inline constexpr auto kEventShapes = std::to_array<EventShape>({
    // The weight is in intervals, and the duration is the time that they cover.
    {"wall", EventGroup::kWall, {"state", "system_call"}, {}},
    // The name is the lock's type, and the weight is the nanoseconds of waiting that this one
    // stands for. "holder" is a tid, "unfinished" 1 for a wait that outlasted the recording.
    {"lock", EventGroup::kLocks, {"name"}, {"lock", "holder", "unfinished"}},
    // The weight is the nanoseconds that others waited while the holder was in this stack.
    {"lock_holder", EventGroup::kLocks, {"name"}, {"lock", "waiters"}},
    // The name is the type, which is also the stack's leaf. The weight is a count.
    {"exception", EventGroup::kExceptions, {"name", "message", "caught_in"}, {}},
    // The weight counts the events of the type `name` that were dropped.
    {"lost", EventGroup::kRuntime, {"name"}, {}},
    {"counter", EventGroup::kRuntime, {"name"}, {"value"}},
    // The name is the collector's. "pause_ns" is the part of the duration that stopped the program.
    {"gc",
     EventGroup::kRuntime,
     {"name", "cause", "collected"},
     {"pause_ns", "heap_before", "heap_after"}},
    // A safepoint or a suspension, named by its reason. "stopping_ns" is its first part.
    {"pause", EventGroup::kRuntime, {"name"}, {"stopping_ns"}},
    {"vm_start", EventGroup::kRuntime, {}, {}},
    {"vm_init", EventGroup::kRuntime, {}, {}},
    {"vm_death", EventGroup::kRuntime, {}, {}},
    {"thread_start", EventGroup::kRuntime, {"name"}, {}},
    {"thread_end", EventGroup::kRuntime, {"name"}, {}},
    {"thread_rename", EventGroup::kRuntime, {"name"}, {}},
    {"class_load", EventGroup::kRuntime, {"name"}, {}},
    {"class_prepare", EventGroup::kRuntime, {"name"}, {}},
    {"class_unload", EventGroup::kRuntime, {"name"}, {}},
    {"assembly_load", EventGroup::kRuntime, {"name"}, {}},
    {"assembly_unload", EventGroup::kRuntime, {"name"}, {}},
    {"compile", EventGroup::kRuntime, {"name", "tier"}, {"code_bytes"}},
    {"code_unload", EventGroup::kRuntime, {"name"}, {}},
    {"stub", EventGroup::kRuntime, {"name"}, {"code_bytes"}},
    {"rejit", EventGroup::kRuntime, {"name"}, {"code_bytes"}},
    {"native_bind", EventGroup::kRuntime, {"name"}, {}},
    {"resource_exhausted", EventGroup::kRuntime, {"name", "message"}, {}},
    // Of a probe. "details" is a JSON object, with the members that the probe's --json prints.
    {"hit", EventGroup::kRuntime, {"method", "details"}, {}},
    {"summary", EventGroup::kRuntime, {"method", "details"}, {"calls", "errors"}},
    // The rest are recorded whatever -e says. "details" is a JSON object here too.
    // How a process died: the name is the cause, and the stack is the dying thread's.
    {"crash", EventGroup::kRuntime, {"name", "message", "details"}, {"signal", "exit_code"}},
    {"thread_at_crash", EventGroup::kRuntime, {"state", "system_call"}, {}},
    // The name is the resource, and the stack is the one that failed to get it.
    {"out_of_memory", EventGroup::kRuntime, {"name", "message", "details"}, {}},
    // The flight recorder wrote this file: the name is the rule, and the message what met it.
    {"save", EventGroup::kRuntime, {"name", "message"}, {}},
});
inline constexpr size_t kEventKinds = kEventShapes.size();

constexpr const EventShape& ShapeOf(EventKind kind) {
  return kEventShapes[static_cast<size_t>(kind)];
}
constexpr bool AlwaysHasStack(EventKind kind) { return kind <= EventKind::kException; }

}  // namespace hotwick::wire
