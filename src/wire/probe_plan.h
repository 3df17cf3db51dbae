#pragma once

// The probe that a session is to set. It follows a Start that has kProbing, as a packet of its own,
// and is frozen like the other messages.

#include <array>
#include <cstddef>
#include <cstdint>

#include "wire/messages.h"
#include "wire/probe_program.h"

namespace hotwick::wire {

enum class ProbeKind : uint8_t { kTrace = 0, kLog = 1, kWatch = 2, kStep = 3, kInject = 4 };
enum class FaultKind : uint8_t { kReturn = 0, kThrow = 1, kDelay = 2, kRetry = 3 };

inline constexpr size_t kMaxPatterns = 16;
inline constexpr size_t kMaxPatternBytes = 512;
inline constexpr size_t kMaxOutputs = 16;
inline constexpr size_t kMaxLiteralBytes = 1024;
inline constexpr uint32_t kWholeShare = 1'000'000;

// What --return was given.
struct Literal {
  enum class Kind : uint8_t { kVoid = 0, kNull = 1, kBool = 2, kInteger = 3, kReal = 4, kText = 5 };

  Kind kind = Kind::kVoid;
  std::array<uint8_t, 7> unused{};
  int64_t integer = 0;  // Of kBool and kInteger.
  double real = 0;      // Of kInteger and kReal.
  // Of every kind: as it was typed, in UTF-8 and without quotes. A method that returns a string
  // gets this, whatever the kind, but for kNull and kVoid.
  FixedText<kMaxLiteralBytes> text;
};

struct Fault {
  FaultKind kind = FaultKind::kReturn;
  std::array<uint8_t, 3> unused{};
  uint32_t share = kWholeShare;
  uint64_t delay_ns = 0;
  Literal value;
  FixedText<kMaxPatternBytes> exception_type;  // Spelled as in a frame name.
  FixedText<kMaxLiteralBytes> message;
};

struct ProbePlan {
  MessageType type = MessageType::kProbePlan;
  ProbeKind kind = ProbeKind::kTrace;
  uint8_t with_hits = 0;  // Of trace: calls are not only counted, so their values are needed.
  uint8_t reads = 0;      // Of watch: reads are wanted as well as writes.
  uint8_t debug = 0;      // The process is being launched with --debug.
  uint8_t wait = 0;       // What matches nothing now may be loaded later. Set at every launch.
  uint8_t thins = 0;      // Of trace: a very busy site need not time every call.
  std::array<uint8_t, 2> unused{};
  uint32_t line = 0;  // Of log.
  uint64_t slower_than_ns = 0;
  uint64_t limit = 0;     // Of hits; 0 for none.
  uint32_t rate = 0;      // Hits a second.
  uint32_t burst = 0;     // How many may come at once.
  uint32_t max_cost = 0;  // As a share of one core, of kWholeShare; 0 for no limit.
  uint16_t pattern_count = 0;
  uint16_t output_count = 0;
  Program condition;
  std::array<Program, kMaxOutputs> outputs{};
  // Globs of methods. For watch, one of TYPE.FIELD; for log, one FILE.
  std::array<FixedText<kMaxPatternBytes>, kMaxPatterns> patterns{};
  Fault fault;
  Programs programs;
};

// The agent asks the recorder what only a PDB can tell. The rest of each packet is its tail.
struct Question {
  MessageType type = MessageType::kQuestion;
  uint32_t number = 0;
};
struct Answer {
  MessageType type = MessageType::kAnswer;
  uint32_t number = 0;
};
inline constexpr size_t kMaxQuestionBytes = 8 << 10;
inline constexpr size_t kMaxAnswerBytes = 60 << 10;

}  // namespace hotwick::wire
