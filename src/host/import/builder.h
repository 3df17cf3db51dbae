#pragma once

// Makes a recording from what another profiler's file holds, and keeps the rules of recording.h.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "host/os/result.h"
#include "host/recording/assembler.h"
#include "host/recording/format.h"
#include "host/recording/recording.h"

namespace hotwick::imports {

// A reader lets no stack grow deeper than this.
inline constexpr size_t kMaxDepth = recording::format::kMaxStackDepth;

// The name of the thread, with a tid of 0, of what belongs to none.
inline constexpr std::string_view kNoThread = "[no thread]";

// All indexes that it is given must be ones that it returned. A reader stops once it is full().
class Builder {
 public:
  // `name` is the file's, for messages.
  explicit Builder(std::string name) : name_(std::move(name)) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  // The reader says here which events the file has. A start of 0 becomes the first event's time.
  recording::Settings& settings() { return recording_.settings; }
  // The recording lasts at least until then, and until its last event begins.
  void ExtendTo(uint64_t end_ns);

  uint32_t AddProcess(recording::Process process);
  recording::Process& process(uint32_t index) { return recording_.processes[index]; }

  // Each of these gives equal values one index.
  uint32_t AddThread(const recording::Thread& thread);
  uint32_t AddFrame(const recording::Frame& frame);
  uint32_t AddMarker(std::string_view name);  // The frame of "[truncated]" or the like.
  uint32_t AddType(std::string_view name);    // The frame of what was allocated or thrown.
  // The stack in which `parent`, which is kNoStack for a root, calls `frame`.
  uint32_t AddCall(uint32_t parent, uint32_t frame) { return tables_.AddCall(parent, frame); }
  // `stack`, or "[unknown]" alone for kNoStack.
  uint32_t OrUnknown(uint32_t stack);

  // In any order. One of weight 0 is left out. kNoStack, where a stack is due, becomes "[unknown]".
  void Add(recording::CpuSample sample);
  void Add(recording::Allocation allocation);
  void Add(recording::TimedEvent event, const recording::EventTexts& texts = {});
  // For what the methods above do not cover. The caller keeps the rules.
  recording::Recording& recording() { return recording_; }

  // `place` is as in "byte 96". The first problem is told, but damage comes before a cut.
  void MarkCut(std::string_view place);
  void MarkDamaged(std::string_view place, std::string_view what);

  bool empty() const;  // Of samples and events.
  bool full() const;
  // Names the limits, once it is full().
  Error OverLimit(std::string_view place) const;

  // Fails if it is full(), or if the file has a problem and nothing could be read.
  Result<recording::Recording> Finish();

 private:
  // Whether `weight` is above 0 and fits `total`, to which it is then added.
  bool Count(uint64_t weight, uint64_t& total);

  std::string name_;
  recording::Assembler tables_;
  recording::Recording& recording_ = tables_.recording();
  size_t name_bytes_ = 0;
  uint64_t sample_weight_ = 0;
  uint64_t allocation_weight_ = 0;
  uint64_t event_weight_ = 0;
  bool too_heavy_ = false;
};

// Native code without a symbol, as in "libfoo.so+0x1a2b".
recording::Frame UnnamedFrame(std::string_view path, uint64_t offset);

// For a format that tells no more of a frame than its name. The kind is a guess.
recording::Frame FrameNamed(std::string_view name);

// "byte 96".
std::string AtByte(size_t offset);

}  // namespace hotwick::imports
