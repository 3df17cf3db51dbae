#pragma once

// The walker's look at the thread in the death slot. That thread sleeps, so its stack is copied
// from here, through the kernel, and then walked like any sample.

#include <cstdint>
#include <optional>

#include "agent/core/process_memory.h"
#include "agent/core/ring_output.h"
#include "agent/core/stack_walker.h"
#include "wire/crash_records.h"

namespace hotwick::agent {

// For the holder of the ring's lock.
class DyingThread {
 public:
  DyingThread(RingOutput& output, const ProcessMemory& memory, StackWalker& walker);
  DyingThread(const DyingThread&) = delete;
  DyingThread& operator=(const DyingThread&) = delete;
  ~DyingThread();

  // False, with nothing written, when the process will live on.
  bool Write();

 private:
  using Part = wire::CrashRecord::Part;

  const RawSample& CopyStack(const unwind::Registers& registers);
  std::optional<wire::CrashSignal> FindSignal(const RawSample& sample);
  std::optional<wire::CrashSignal> SignalAt(uintptr_t context) const;
  bool WillSurvive(const wire::CrashSignal& signal) const;
  void WriteSignalStack(const wire::CrashSignal& signal);
  void WriteException();
  void WritePart(Part part, std::string_view tail, bool truncated = false);

  RingOutput& output_;
  const ProcessMemory& memory_;
  StackWalker& walker_;
  RawSample* sample_;  // With room for a lane's bytes. Null when memory has run out.
};

}  // namespace hotwick::agent
