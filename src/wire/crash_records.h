#pragma once

// How the agent tells of a crash. These are frozen, like those of messages.h and records.h.
//
//   dying thread: kBegun    walker: CrashRecords, threads, kWritten    recorder: kWritten
//
// The agent only says what it saw and heard. The recorder works out what to call it.

#include <array>
#include <cstdint>

#include "arch/wire/crash_registers.h"
#include "wire/messages.h"
#include "wire/records.h"

namespace hotwick::wire {

struct Dying {
  enum class Stage : uint32_t {
    kBegun,
    kFalseAlarm,  // Takes kBegun back.
    // The ring has the report. The recorder stops its triggers, and answers with the same.
    kWritten,
    // A piece of what the runtime prints about its end, before kBegun or after.
    kWords,
  };

  MessageType type = MessageType::kDying;
  Stage stage = Stage::kBegun;
  uint32_t tid = 0;    // As the target sees it.
  int32_t signal = 0;  // With kBegun: the one whose handler the thread is in, if it knows.
  FixedText<240> words;
};

struct CrashRecord {
  static constexpr RecordType kType = RecordType::kCrash;

  // What the tail is.
  enum class Part : uint8_t {
    kStack,             // FrameIds, leaf first, from where the runtime gave up.
    kSignal,            // A CrashSignal: the innermost one that the thread was handling.
    kSignalStack,       // FrameIds, from where that signal came.
    kLibrary,           // A CrashLibrary, its build id, and its path.
    kExceptionType,     // Text. With it, kStack is where the exception was made.
    kExceptionMessage,  // Text.
  };

  Part part;
  uint8_t truncated;
  uint16_t unused;
};

struct CrashSignal {
  int32_t number;
  int32_t code;
  uint64_t address;  // Of a fault.
  uint32_t sender;   // Of a signal that was sent: the process, as the target sees it.
  uint32_t sent_by_itself;
  std::array<uint64_t, kCrashRegisterCount> registers;  // Numbered as in DWARF.
  uint64_t flags;
  uint64_t instruction_size;  // What could be read at the pc.
  std::array<uint8_t, 16> instruction;
};

struct CrashLibrary {
  uint64_t start;
  uint64_t end;
  uint64_t build_id_size;
};

// A kThreadAtCrash event has this as its first number, or else its thread's system call.
inline constexpr uint64_t kRunningAtCrash = kNotKnown - 1;

}  // namespace hotwick::wire
