#pragma once

// What the agent and the recorder say over their SOCK_SEQPACKET socket, one struct a packet.
//
//   agent: Hello    recorder: Start, with the ring's memfd    agent: Running    ...
//
// Either side ends the session by shutting down its half; the other finishes and closes. These
// structs are frozen, and unknown packets are skipped. Additions are announced by feature bits.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "wire/event_kinds.h"

namespace hotwick::wire {

// The agent's options: "socket=PATH". Every launched process finds them in this variable too.
inline constexpr std::string_view kSocketOption = "socket=";
inline constexpr const char* kOptionsVariable = "HOTWICK_AGENT_OPTIONS";
// What a JVM that got the agent by a flag gives its children as JAVA_TOOL_OPTIONS.
inline constexpr const char* kChildJavaOptionsVariable = "HOTWICK_JAVA_TOOL_OPTIONS";
// "1" under --gc-detail, which .NET must know of before it can hear from the recorder.
inline constexpr const char* kGcDetailVariable = "HOTWICK_GC_DETAIL";

// Of those in this file. The ones in probe_plan.h are longer.
inline constexpr size_t kMaxMessageBytes = 1024;

enum class MessageType : uint32_t {
  kHello = 0x4b434957,  // "WICK"
  kStart = 1,
  kRunning = 2,
  kDrainRing = 3,
  kThreadStarted = 4,
  kSetTimer = 5,
  kSignalTaken = 6,
  kLeaving = 7,
  kRefusal = 8,
  kWalkHeap = 9,
  kProbePlan = 10,
  kQuestion = 11,
  kAnswer = 12,
  kDying = 13,
  kSaveRequest = 14,
  kJitdumpFile = 15,
};

// NUL-padded, and not terminated when full.
template <size_t kSize>
struct FixedText {
  std::array<char, kSize> letters{};

  void Set(std::string_view text) {
    letters = {};
    std::copy_n(text.begin(), std::min(text.size(), kSize), letters.begin());
  }
  std::string_view view() const { return {letters.data(), strnlen(letters.data(), kSize)}; }
};

// Of Hello::features: the agent knows StartWithHeap and WalkHeap.
inline constexpr uint64_t kKnowsHeap = 1;
// And StartWithEvents.
inline constexpr uint64_t kKnowsEvents = 2;
// And ProbePlan.
inline constexpr uint64_t kKnowsProbes = 4;
// And kWatchDeath, kHearDumpRequests and kMapCode, in this order.
inline constexpr uint64_t kKnowsDeath = 8;
inline constexpr uint64_t kKnowsDumpRequests = 16;
inline constexpr uint64_t kKnowsCode = 32;

struct Hello {
  MessageType type = MessageType::kHello;
  int32_t signal = 0;  // Its handler is in place.
  uint64_t features = 0;
  FixedText<16> runtime;
  FixedText<96> runtime_version;
  FixedText<256> refusal;  // When not empty: why there will be no session.
};

// Of Start::features: compile again the hot code that has no exact debug info.
inline constexpr uint64_t kRecompile = 1;
// With StartWithHeap: follow the sampled objects until they die; and do so by their addresses.
inline constexpr uint64_t kFollowObjects = 2;
inline constexpr uint64_t kGcDetail = 4;
// With StartWithHeap: a WalkHeap will come at the end.
inline constexpr uint64_t kWillWalkHeap = 8;
// With StartWithEvents: what this runtime cannot give is noted, and not refused.
inline constexpr uint64_t kLenient = 16;
// A ProbePlan comes next.
inline constexpr uint64_t kProbing = 32;
// Report a crash, and running out of memory.
inline constexpr uint64_t kWatchDeath = 64;
// Pass on the runtime's requests for a dump.
inline constexpr uint64_t kHearDumpRequests = 128;
// Report all generated code; and with its bytes and lines, for which a JitdumpFile comes next.
inline constexpr uint64_t kMapCode = 256;
inline constexpr uint64_t kMapLines = 512;
// The agent may renew its names, as flight.h describes.
inline constexpr uint64_t kRenewNames = 1024;
// With the heap's counters, post "heap_limit_bytes" if the runtime tells it.
inline constexpr uint64_t kTellHeapLimit = 2048;  // The next bit is in budget.h.

struct Start {
  MessageType type = MessageType::kStart;
  uint32_t max_depth = 0;
  uint64_t features = 0;
};

// A longer Start, which also asks for samples of allocations.
struct StartWithHeap {
  MessageType type = MessageType::kStart;
  uint32_t max_depth = 0;
  uint64_t features = 0;
  uint64_t interval_bytes = 0;  // The mean distance between samples; 0 for none.
};

// The longest Start, which also asks for timed events.
struct StartWithEvents {
  MessageType type = MessageType::kStart;
  uint32_t max_depth = 0;
  uint64_t features = 0;
  uint64_t interval_bytes = 0;
  uint64_t interval_ns = 0;  // Between a thread's samples.
  EventGroups groups;
  uint32_t unused = 0;
};

// Comes instead of Running, when this runtime cannot do what Start asks.
struct Refusal {
  MessageType type = MessageType::kRefusal;
  FixedText<512> why;

  static Refusal Of(std::string_view reason) {
    Refusal refusal;
    refusal.why.Set(reason);
    return refusal;
  }
};

// The handler takes samples from here on. The recorder answers with the same once its trigger
// runs, and only then does a launched program go on.
struct Running {
  MessageType type = MessageType::kRunning;
};

// The ring holds something that should not wait for the recorder's next round.
struct DrainRing {
  MessageType type = MessageType::kDrainRing;
};

// A hint: the recorder finds every thread in the end, without it.
struct ThreadStarted {
  MessageType type = MessageType::kThreadStarted;
  uint32_t tid = 0;
  FixedText<120> name;
};

// Makes, replaces, or with period 0 deletes a timer on one thread's CPU clock.
struct SetTimer {
  MessageType type = MessageType::kSetTimer;
  uint32_t tid = 0;
  uint64_t period_ns = 0;
  uint64_t first_ns = 0;
  uint64_t system_calls_only = 0;
};

// Something in the target has replaced our handler, and must not be sent our signals.
struct SignalTaken {
  MessageType type = MessageType::kSignalTaken;
};

// The process is about to exit, and waits briefly for the recorder to end the session.
struct Leaving {
  MessageType type = MessageType::kLeaving;
};

// Ends the sampling of allocations, and has the heap written once to the stream socket that comes
// with it, as in heap_stream.h.
struct WalkHeap {
  MessageType type = MessageType::kWalkHeap;
  uint32_t unused = 0;
  uint64_t max_heap_bytes = 0;  // A heap that holds more is refused.
};

template <typename Message>
std::string_view BytesOf(const Message& message) {
  return {reinterpret_cast<const char*>(&message), sizeof(message)};
}

// None when `packet` is some other message.
template <typename Message>
std::optional<Message> Parse(std::string_view packet) {
  Message message;
  const MessageType wanted = message.type;
  if (packet.size() < sizeof(message)) return std::nullopt;
  std::memcpy(&message, packet.data(), sizeof(message));
  if (message.type != wanted) return std::nullopt;
  return message;
}

// Takes any length.
inline std::optional<StartWithEvents> ParseStart(std::string_view packet) {
  if (const auto whole = Parse<StartWithEvents>(packet)) return whole;
  const auto start = Parse<Start>(packet);
  if (!start) return std::nullopt;
  return StartWithEvents{
      .max_depth = start->max_depth,
      .features = start->features,
      .interval_bytes = Parse<StartWithHeap>(packet).value_or(StartWithHeap{}).interval_bytes};
}

}  // namespace hotwick::wire
