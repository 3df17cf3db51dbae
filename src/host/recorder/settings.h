#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "wire/event_kinds.h"
#include "wire/records.h"

namespace hotwick::recorder {

class CodeSink;
class Follower;
class Rotation;
struct KeepPlan;
struct ProbeJob;

enum class TriggerChoice : uint8_t { kAuto, kPerf, kTimer };

inline constexpr std::string_view kRecompileNeedsHotSpot =
    "--recompile is for HotSpot, and this process runs .NET; leave the option out";

inline constexpr std::string_view kGcDetailNeedsLaunchedDotnet =
    "--gc-detail is for a .NET program that hotwick launches; leave the option out";

struct HeapSettings {
  uint64_t interval_bytes = 0;  // 0 when allocations are not sampled.
  bool live = false;
  bool gc_detail = false;
  bool walk = false;  // At the end, for the paths and the census.
};

struct Settings {
  std::string tool_version;
  bool cpu = true;
  HeapSettings heap;
  wire::EventGroups groups;
  bool lenient = false;  // What a runtime cannot give is noted, and not refused.
  std::chrono::nanoseconds interval = std::chrono::milliseconds(10);
  std::optional<std::chrono::nanoseconds> duration;
  bool budgeted = false;  // The agent lowers its rates while it costs too much.
  uint32_t max_depth = wire::kDefaultDepth;
  TriggerChoice trigger = TriggerChoice::kAuto;
  bool recompile = false;
  std::shared_ptr<const ProbeJob> probe;  // Null unless a probe is to be set.
  Follower* follower = nullptr;           // Null unless the recording is watched live.
  std::shared_ptr<const KeepPlan> keep;   // Null unless only the recent past is kept.
  CodeSink* code = nullptr;               // Null unless generated code is mapped.
  Rotation* rotation = nullptr;           // Null unless it takes the place of the output.
  std::string only;  // A glob: record only the processes whose command matches.

  // Where a running thread is, and what a lock's running holder does, come from CPU samples.
  bool needs_trigger() const {
    return cpu || groups.has(wire::EventGroup::kWall) || groups.has(wire::EventGroup::kLocks);
  }
};

}  // namespace hotwick::recorder
