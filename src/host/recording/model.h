#pragma once

// What a recording holds. The writer takes these types and the reader gives them back.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "wire/event_kinds.h"

namespace hotwick::recording {

inline constexpr uint32_t kFormatVersion = 1;

// The numbers of both enums are stored in files.
enum class FrameKind : uint8_t {
  kManaged = 0,
  kNative = 1,
  kRuntime = 2,  // The VM's own libraries and the stubs that it generates.
  kKernel = 3,
  kMarker = 4,  // Not code: one of the bracketed names below.
  kType = 5,    // Not code: what was allocated or thrown, as the leaf of its stack.
};

enum class CodeForm : uint8_t {
  kUnknown = 0,
  kInterpreted = 1,
  kInlined = 2,
  kPrecompiled = 3,
  kCompiled = 4,
};

// The root of a stack that has more frames than were kept.
inline constexpr std::string_view kTruncatedFrame = "[truncated]";
// The root of a stack whose walk failed reads "[broken: REASON]".
inline constexpr std::string_view kBrokenFramePrefix = "[broken: ";
// Code in no known file or method.
inline constexpr std::string_view kUnknownFrame = "[unknown]";
// Time in the kernel: the leaf below the code that entered it, or alone where that is not known.
inline constexpr std::string_view kKernelFrame = "[kernel]";
// Between "[kernel]" and the frames that all of the thread's samples shared at that time.
inline constexpr std::string_view kUnknownCallerFrame = "[unknown caller]";
// Within a stack: frames of a virtual thread that were in the heap, and could not be read.
inline constexpr std::string_view kParkedFrames = "[parked frames]";
// Alone: samples that were taken and then lost to a full buffer.
inline constexpr std::string_view kDroppedFrame = "[dropped]";
// Alone: CPU time that no sample could see, as in threads too short-lived to be found.
inline constexpr std::string_view kUnsampledFrame = "[unsampled]";

struct Frame {
  std::string name;
  FrameKind kind = FrameKind::kManaged;
  CodeForm form = CodeForm::kUnknown;
  uint8_t tier = 0;      // Of compiled code; 0 when it is not known.
  bool unnamed = false;  // `name` is "[unknown]" or "libfoo.so+0x1a2b".
  std::string source_file;
  uint32_t line = 0;  // 0 when it is not known.
  // Its line, and the frames that are inlined in it, may be those of a later instruction.
  bool inexact = false;
  // Native code only.
  std::string module;    // The path in the target.
  std::string build_id;  // Lower-case hex.
  uint64_t offset = 0;   // The ELF virtual address of the function, or else of the instruction.
  // An address within the instruction that was running, which may be a call; 0 if not known.
  uint64_t instruction = 0;

  bool operator==(const Frame&) const = default;
};

// The frame of the method as a whole.
inline Frame WithoutPlace(Frame frame) {
  frame.line = 0;
  frame.instruction = 0;
  return frame;
}

// What the program had said about a thread's work, by key. Spans are under these two keys.
using LabelSet = std::map<std::string, std::string>;
inline constexpr std::string_view kTraceIdLabel = "trace_id";
inline constexpr std::string_view kSpanIdLabel = "span_id";

// Empty if the set lacks the key.
inline std::string_view LabelOf(const LabelSet& labels, std::string_view key) {
  const auto found = labels.find(std::string(key));
  return found == labels.end() ? std::string_view() : found->second;
}

struct Process {
  uint32_t pid = 0;
  std::string runtime;  // "hotspot" or "coreclr".
  std::string runtime_version;
  std::vector<std::string> command;  // With the runtime's flags.
  bool attached = false;             // Otherwise launched.
  std::string trigger;               // "perf" or "timer".
  std::vector<std::string> notes;    // Sentences on what limits this process's data.
  uint64_t cpu_ns = 0;               // What the kernel charged it while it was recorded.
  // Samples that were lost, by reason. The "[dropped]" stacks stand for the same samples.
  std::map<std::string, uint64_t> dropped;
  LabelSet labels;  // From the daemon: its service, its host and the like.

  bool operator==(const Process&) const = default;
};

struct Thread {
  uint32_t process = 0;  // Its index.
  uint32_t tid = 0;      // 0 for time that belongs to no one thread.
  std::string name;

  bool operator==(const Thread&) const = default;
};

struct CpuSample {
  uint64_t time_ns = 0;  // Unix.
  uint32_t thread = 0;   // Its index.
  uint32_t stack = 0;    // Its index.
  uint64_t weight = 1;   // How many intervals it stands for.
  uint32_t labels = 0;   // Its index; 0 is the empty set.

  bool operator==(const CpuSample&) const = default;
};

struct Settings {
  std::string tool_version;
  std::string host;
  uint64_t start_ns = 0;  // Unix.
  uint64_t interval_ns = 0;
  uint32_t max_depth = 0;
  bool cpu = true;                    // Whether the CPU was sampled.
  uint64_t alloc_interval_bytes = 0;  // 0 unless allocations were.
  bool live = false;                  // Whether the sampled objects were followed.
  wire::EventGroups groups;           // Of timed events.

  bool operator==(const Settings&) const = default;
};

}  // namespace hotwick::recording
