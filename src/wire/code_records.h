#pragma once

// What the agent tells of generated code under kMapCode. It looks at the runtime's memory again and
// again, and sends what is new. As in records.h, these structs never change.

#include <cstddef>
#include <cstdint>

#include "wire/messages.h"
#include "wire/records.h"

namespace hotwick::wire {

// Under kMapLines it follows Start, with a descriptor of the jitdump for the agent to map.
struct JitdumpFile {
  MessageType type = MessageType::kJitdumpFile;
};

inline constexpr size_t kMaxCodeBytes = size_t{64} << 20;  // Of one piece that are sent.
inline constexpr size_t kMaxCodeLines = size_t{1} << 16;

enum class CodeKind : uint8_t {
  kCompiled = 0,
  kStub = 1,
  kPrecompiled = 2,
  kRegistered = 3,  // The program has named it.
};
inline constexpr size_t kCodeKinds = 4;

// The code from `offset` up to the next line's is the source line of `frame`.
struct CodeLine {
  uint32_t offset;
  FrameId frame;
};

// A piece of code is a kBegin, under kMapLines any number of kBytes and kLines, and then a kEnd.
// One that is cut short is sent again. A piece replaces whatever was at its addresses.
struct CodeRecord {
  enum class Part : uint8_t { kBegin = 0, kBytes = 1, kLines = 2, kEnd = 3 };

  static constexpr RecordType kType = RecordType::kCode;
  uint64_t start;
  uint64_t since_ns;  // Unix. The last time at which it was not there; 0 if it has always been.
  uint32_t size;
  FrameId name;
  CodeKind kind;
  Part part;  // Its tail is the next bytes, or the next CodeLines.
  uint16_t unused;
  uint32_t more_unused;
};

// Ends each look.
struct CodeLookRecord {
  static constexpr RecordType kType = RecordType::kCodeLook;
  uint32_t looks;    // In this session.
  uint32_t unsent;   // Pieces that wait for room in the ring.
  uint32_t unnamed;  // Pieces that are there, and have no name.
  uint32_t missed;   // Pieces that have gone before they were sent, in this session.
};

}  // namespace hotwick::wire
