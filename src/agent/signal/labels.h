#pragma once

// Gives a sample the labels of its thread. They are in the program's memory, so they are read
// through the kernel, and the agent keeps nothing for a thread that could outlive it.

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "agent/signal/kernel_read.h"
#include "agent/signal/lanes.h"
#include "wire/labels.h"

namespace hotwick::agent {

// Collects labels as the tail of a wire::LabelledRecord.
class LabelText {
 public:
  // `room` has kLabelRoomBytes.
  LabelText(KernelRoute memory, char* room) : memory_(memory), text_(room) {}

  // Adds those of the wire::ThreadLabels at that address.
  void Add(uintptr_t address);
  KernelRoute memory() const { return memory_; }
  size_t size() const { return size_; }

 private:
  void Append(std::string_view key, std::string_view value);

  KernelRoute memory_;
  char* text_;
  size_t size_ = 0;
};

// Adds the labels that a runtime's wrapper keeps. It lives in that runtime's signal/ folder.
using LabelHook = void (*)(uintptr_t thread_pointer, LabelText& text);

// A hub, and where in a thread's control block glibc has the value of its key.
struct KnownHub {
  static constexpr uint32_t kNoTable = UINT32_MAX;

  uintptr_t address;
  int32_t slot;         // From the thread pointer; 0 when that is not known.
  uint32_t inner_slot;  // Unless kNoTable, the slot points to a table that has the value here.
};

// Constant-initialised, and outlives every session.
struct LabelState {
  std::array<KnownHub, 16> hubs{};  // Each is written before it is counted, and never again.
  std::atomic<uint32_t> hub_count = 0;
  std::atomic<LabelHook> hook = nullptr;
  std::atomic<wire::LabelLosses (*)(KernelRoute)> runtime_losses = nullptr;  // Not for a handler.
  std::atomic<KernelRoute> memory = KernelRoute{};
  std::atomic<uint64_t> lost_samples = 0;
};

extern constinit LabelState g_labels;

// What AddLabels needs behind a sample.
inline constexpr size_t kLabelRoomBytes = wire::kMaxLabelTextBytes + sizeof(wire::ThreadLabels);

// Appends them to the sample's event. The thread is the caller, or does not run meanwhile.
void AddLabels(RawSample& sample, uintptr_t thread_pointer);
std::string_view LabelsOf(const RawSample& sample);

}  // namespace hotwick::agent
