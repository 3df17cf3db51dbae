#pragma once

// What versions 4 to 6 of the format have in common. All views point into the file.

#include <cstdint>
#include <functional>
#include <string_view>

namespace hotwick::imports::nettrace {

// The events that are read.
enum class Kind : uint8_t {
  kOther,
  // Of the runtime.
  kThreadSample,
  kProcessInfo,
  kRuntimeInfo,
  kMethodLoad,
  kMethodListed,  // As it is unloaded, or in the rundown.
  kRundownEnd,
  kCompilationStart,
  kAssemblyLoad,
  kAllocationTick,
  kAllocationSample,
  kThrow,
  kCatch,
  kContentionStart,
  kContentionStop,
  kPoolAdjustment,
  kGcStart,
  kGcEnd,
  kHeapSizes,
  kSuspending,
  kSuspended,
  kResuming,
  // Of the kernel, as `dotnet-trace collect-linux` writes them.
  kCpuSample,
  kProcess,
  kMapping,
  kSymbol,
};

Kind KindOf(std::string_view provider, uint64_t id, std::string_view name);

struct Header {
  uint64_t start_ns = 0;  // Unix.
  uint64_t start_ticks = 0;
  uint64_t ticks_per_second = 0;
  uint32_t pointer_size = 0;
  uint32_t pid = 0;
  uint32_t cores = 0;        // 0 if it is not known.
  uint64_t interval_ns = 0;  // The least time between two samples of a thread.
};

struct ThreadId {
  uint32_t pid = 0;
  uint32_t tid = 0;
  std::string_view name;  // Only version 6 can have one.
};

struct Event {
  Kind kind = Kind::kOther;
  uint64_t time_ns = 0;  // Unix.
  ThreadId thread;       // That it is about.
  uint64_t writer = 0;   // Tells the threads that wrote events apart.
  // How many events that thread had dropped until then.
  uint64_t dropped_by_writer = 0;
  uint32_t pointer_size = 0;
  std::string_view stack;  // Addresses, the innermost first.
  std::string_view payload;
};

// It may throw a Flaw, which costs only that event. It returns whether to go on.
using Visitor = std::function<bool(const Event&)>;

}  // namespace hotwick::imports::nettrace
