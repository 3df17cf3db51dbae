#pragma once

// What the agent writes to the ring. A record is one of these structs and then its tail. An agent
// stays loaded for good, so a struct never changes: new data gets a new record type.

#include <cstddef>
#include <cstdint>

#include "base/hash.h"

namespace hotwick::wire {

enum class RecordType : uint16_t {
  kModule = 1,
  kNativeFrame = 2,
  kSymbol = 3,
  kSymbolFrame = 4,
  kSample = 5,
  kBatchEnd = 6,
  kThreadName = 7,
  kNote = 8,
  kAssembly = 9,
  kIlFrame = 10,
  kAllocation = 11,
  kDroppedAllocations = 12,
  kFates = 13,
  kSweep = 14,
  kCollection = 15,
  kEvent = 16,
  kLook = 17,
  kSite = 18,
  kNotice = 19,
  kTally = 20,
  kHit = 21,
  kSteps = 22,
  kCrash = 23,
  kLabelLosses = 24,
  kLabelled = 25,
  kCode = 26,
  kCodeLook = 27,
};

// Each kind of id counts up from 1 in a session, and is defined before it is used.
enum class ModuleId : uint32_t { kNone = 0 };
enum class AssemblyId : uint32_t { kNone = 0 };
enum class SymbolId : uint32_t { kNone = 0 };
enum class FrameId : uint32_t { kUnknown = 0 };

inline constexpr size_t kMaxModules = 1 << 16;
inline constexpr size_t kMaxAssemblies = 1 << 16;
inline constexpr size_t kMaxSymbols = 1 << 19;
inline constexpr size_t kMaxFrames = 1 << 20;
inline constexpr size_t kMaxNameBytes = 2048;
inline constexpr uint32_t kDefaultDepth = 2048;
inline constexpr uint32_t kMaxDepth = 16'000;  // Such a sample still fits one record.

enum class SymbolRole : uint8_t {
  kMethod = 0,
  kStub = 1,          // Code that the runtime generated for itself.
  kBrokenReason = 2,  // Why a walk failed; the root of its stack.
  kType = 3,          // Of an allocated object.
};

enum class CodeForm : uint8_t {
  kUnknown = 0,
  kInterpreted = 1,
  kInlined = 2,
  kPrecompiled = 3,
  kCompiled = 4,
};

enum class SampleSource : uint8_t {
  kPerf = 0,
  kTimer = 1,
  kSystemCallTimer = 2,  // A timer that keeps only the ticks that fell in a system call.
};

// Tail: the build id, then the path.
struct ModuleRecord {
  static constexpr RecordType kType = RecordType::kModule;
  ModuleId id;
  uint32_t build_id_size;
};

struct NativeFrameRecord {
  static constexpr RecordType kType = RecordType::kNativeFrame;
  FrameId id;
  ModuleId module;
  uint64_t address;      // The ELF virtual address of the function, or else of the instruction.
  uint64_t instruction;  // An address within the one that is running, or 0.
};

// Tail: the name, then the source file.
struct SymbolRecord {
  static constexpr RecordType kType = RecordType::kSymbol;
  SymbolId id;
  uint16_t name_size;
  SymbolRole role;
  uint8_t unused;
};

struct SymbolFrameRecord {
  static constexpr RecordType kType = RecordType::kSymbolFrame;
  FrameId id;
  SymbolId symbol;
  uint32_t line;
  CodeForm form;
  uint8_t tier;
  uint8_t inexact;  // Its line, and the frames that are inlined in it, are a later instruction's.
  uint8_t unused;
};

// A .NET assembly. Tail: its MVID, if that is known, then the path.
struct AssemblyRecord {
  static constexpr RecordType kType = RecordType::kAssembly;
  AssemblyId id;
  uint32_t mvid_size;
};

// A place in a .NET method's IL, which the assembly's PDB turns into a file and a line.
struct IlPlace {
  AssemblyId assembly;
  uint32_t method_token;  // A MethodDef.
  uint32_t offset;
};

struct IlFrameRecord {
  static constexpr RecordType kType = RecordType::kIlFrame;
  FrameId id;
  SymbolId symbol;
  IlPlace place;
  CodeForm form;
  uint8_t tier;
  uint16_t unused;
};

constexpr uint32_t PlaceOf(uint64_t pc, uint64_t sp) {
  return static_cast<uint32_t>(base::Hash(pc, base::Hash(sp)));
}

// Tail: FrameIds, leaf first.
struct SampleRecord {
  static constexpr RecordType kType = RecordType::kSample;
  uint64_t time_ns;
  uint32_t tid;  // As the target sees it.
  // From perf, the recorder's descriptor that raised it; from a timer, the periods it stands for.
  uint32_t detail;
  SampleSource source;
  uint8_t truncated;
  uint8_t leaving_system_call;
  uint8_t label_words;  // Only in a lane; 0 in the ring.
  // PlaceOf the sampled instruction, which ties the sample to what perf saw in the kernel.
  uint32_t place;

  // The intervals of CPU time that are lost if it is dropped.
  uint32_t ticks() const {
    if (source == SampleSource::kTimer) return detail;
    return source == SampleSource::kPerf ? 1 : 0;
  }
};

// Every sample that was taken before `time_ns` has been written or counted as dropped.
struct BatchEndRecord {
  static constexpr RecordType kType = RecordType::kBatchEnd;
  uint64_t time_ns;
  // Totals for the session, in ticks.
  uint64_t dropped_in_handler;
  uint64_t dropped_in_ring;
};

// Tail: the name.
struct ThreadNameRecord {
  static constexpr RecordType kType = RecordType::kThreadName;
  uint32_t tid;
};

// Tail: a sentence for the report, on what limits the data.
struct NoteRecord {
  static constexpr RecordType kType = RecordType::kNote;
  uint32_t unused;
};

}  // namespace hotwick::wire
