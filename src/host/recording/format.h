#pragma once

// The numbers of docs/format.md. None of them may ever change.

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace hotwick::recording::format {

inline constexpr std::string_view kMagic = "\x89WICK\r\n\x1a";
inline constexpr size_t kFileHeaderSize = kMagic.size() + 4;

inline constexpr std::string_view kBlockMarker = "\xf7WBK";
inline constexpr size_t kBlockHeaderSize = 24;

inline constexpr size_t kMaxBlockSize = size_t{16} << 20;  // Before compression.
inline constexpr int kMaxWindowLog = 23;
// A Writer gives no thread an id from here on, which leaves them for an excerpt's tail.
inline constexpr uint32_t kFirstSpareThread = 0xff00'0000;
inline constexpr size_t kMaxStackDepth = size_t{1} << 17;
inline constexpr uint64_t kMaxBytes = uint64_t{1} << 40;  // That one allocation stands for.
inline constexpr size_t kMaxLabelSetSize = size_t{1} << 16;
inline constexpr size_t kMaxPathSteps = 256;
inline constexpr size_t kMaxHeapTextSize = 4096;
inline constexpr size_t kMaxEventTextSize = 4096;
inline constexpr size_t kMaxHitTextSize = size_t{1} << 20;      // Its details are never that long.
inline constexpr uint64_t kMaxEventWeight = uint64_t{1} << 50;  // And its duration.

// Field numbers: first of a block, then of each kind of record.
namespace block {
enum : uint8_t {
  kSettings = 1,
  kProcess = 2,
  kThread = 3,
  kFrame = 4,
  kStacks = 5,
  kCpuSamples = 6,
  kProgress = 7,
  kAllocations = 8,
  kObjectEnds = 9,
  kSweep = 10,
  kCollection = 11,
  kTypeCount = 12,
  kHeapPath = 13,
  kHeapWalk = 14,
  kEvents = 15,
  kLabelSet = 16,
};
}
namespace label_set {
enum : uint8_t { kKeys = 1, kValues = 2 };
}
namespace settings {
enum : uint8_t {
  kToolVersion = 1,
  kHost = 2,
  kStart = 3,
  kInterval = 4,
  kMaxDepth = 5,
  kWithoutCpu = 6,
  kAllocInterval = 7,
  kLive = 8,
  kGroups = 9,
};
}
namespace process {
enum : uint8_t {
  kId = 1,
  kPid = 2,
  kRuntime = 3,
  kRuntimeVersion = 4,
  kCommand = 5,
  kAttached = 6,
  kTrigger = 7,
  kNotes = 8,
  kCpu = 9,
  kDropped = 10,
  kLabels = 11,
};
}
namespace dropped {
enum : uint8_t { kReason = 1, kCount = 2 };
}
namespace thread {
enum : uint8_t { kId = 1, kProcess = 2, kTid = 3, kName = 4 };
}
namespace frame {
enum : uint8_t {
  kName = 1,
  kKind = 2,
  kForm = 3,
  kTier = 4,
  kUnnamed = 5,
  kSourceFile = 6,
  kLine = 7,
  kModule = 8,
  kBuildId = 9,
  kOffset = 10,
  kInstruction = 11,
  kInexact = 12,
};
}
namespace stacks {
enum : uint8_t { kNextFrame = 1, kBases = 2, kLengths = 3, kCalls = 4, kFrames = 5 };
}
namespace cpu_samples {
enum : uint8_t { kNextStack = 1, kTimes = 2, kThreads = 3, kStacks = 4, kWeights = 5, kLabels = 6 };
}
namespace progress {
enum : uint8_t { kTime = 1, kComplete = 2, kKeptFrom = 3 };
}
namespace allocations {
enum : uint8_t {
  kTimes = 1,
  kThreads = 2,
  kStacks = 3,
  kSizes = 4,
  kWeights = 5,
  kObjects = 6,
  kCollections = 7,
  kLabels = 8,
};
}
namespace object_ends {
enum : uint8_t {
  kProcess = 1,
  kTime = 2,
  kObjects = 3,
  kFates = 4,
  kSurvived = 5,
  kGenerations = 6,
};
}
namespace sweep {
enum : uint8_t {
  kProcess = 1,
  kTime = 2,
  kLastObject = 3,
  kLeastWeight = 4,
  kHeapBytes = 5,
  kCollections = 6,
};
}
namespace collection {
enum : uint8_t {
  kProcess = 1,
  kTime = 2,
  kDuration = 3,
  kSurvivedBytes = 4,
  kMovedBytes = 5,
  kGeneration = 6,
};
}
namespace type_count {
enum : uint8_t { kType = 1, kObjects = 2, kBytes = 3 };
}
namespace heap_path {
enum : uint8_t { kNames = 1, kRepeats = 2, kObjects = 3 };
}
namespace heap_walk {
enum : uint8_t { kProcess = 1, kTime = 2, kPause = 3, kProblem = 4, kObjects = 5, kBytes = 6 };
}
namespace events {
enum : uint8_t {
  kTexts = 1,
  kKinds = 2,
  kTimes = 3,
  kDurations = 4,
  kWeights = 5,
  kThreads = 6,
  kStacks = 7,
  kTextSlots = 8,
  kNumberSlots = 9,
  kLabels = 10,
  kEnd,
};
}

// The values of stacks::kCalls.
inline constexpr uint32_t kCallNextFrame = 0;
inline constexpr uint32_t kCallListedFrame = 1;
inline constexpr uint32_t kCallFirstKnown = 2;

}  // namespace hotwick::recording::format
