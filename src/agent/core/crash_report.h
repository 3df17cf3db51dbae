#pragma once

// The walker's side of a crash report. What matters most is written first, since the dying thread
// goes on when its patience ends.

#include <cstddef>
#include <cstdint>
#include <span>

#include "agent/core/process_memory.h"
#include "agent/core/sample_pump.h"
#include "agent/core/stack_walker.h"
#include "agent/core/task_list.h"

namespace hotwick::agent {

class CrashReport {
 public:
  static bool IsWanted();
  // For the control thread: the recorder has stopped its triggers, and read the ring.
  static void OnRecorderAnswer();

  CrashReport(const PumpSetup& setup, const ProcessMemory& memory, StackWalker& walker)
      : setup_(setup), memory_(memory), walker_(walker) {}

  // `drain()` walks what is in the lanes, and is false when one was in use.
  template <typename Drain>
  void Write(Drain drain) {
    if (!WriteDyingThread()) return;
    WriteLibraries();
    unseen_ = tasks_.Read();
    while (TakeSomeThreads()) drain();
    AwaitRunningThreads();
    AwaitLastEvents();
    drain();
    AwaitRecorder();
    for (int tries = 3; !drain() && --tries > 0;) Pause();
    LetDie();
  }

 private:
  bool WriteDyingThread();
  void WriteLibraries();
  // False when none is left.
  bool TakeSomeThreads();
  void TakeThread(uint32_t tid);
  void AwaitRunningThreads() const;
  static void AwaitLastEvents();
  void AwaitRecorder() const;
  static void Pause();
  static void LetDie();

  const PumpSetup& setup_;
  const ProcessMemory& memory_;
  StackWalker& walker_;
  TaskList tasks_;
  std::span<const uint32_t> unseen_;
  uint32_t called_ = 0;
};

}  // namespace hotwick::agent
