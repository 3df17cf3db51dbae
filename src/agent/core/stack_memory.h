#pragma once

#include <cstdint>
#include <span>

#include "agent/core/stack_walker.h"
#include "agent/signal/known_stacks.h"
#include "base/array.h"
#include "base/flat_map.h"

namespace hotwick::agent {

// The walker's side of KnownStacks: it walks the samples of TakeRepeatedSample, and remembers them.
class StackMemory final : private unwind::MemoryCopy::Watcher {
 public:
  using Stack = StackWalker::Stack;

  // `table` is empty.
  explicit StackMemory(KnownStacks& table) : table_(table) {}

  // It is valid until the next call.
  Stack StackOf(const RawSample& sample, StackWalker& walker);

 private:
  static constexpr size_t kMaxStacks = 1 << 16;
  static constexpr size_t kMaxFrames = 1 << 20;

  struct Extent {
    uint32_t first;
    uint32_t count;
  };

  void OnRead(uintptr_t address, std::span<std::byte> bytes) override;
  uint32_t Keep(std::span<const wire::FrameId> frames);
  std::span<const wire::FrameId> FramesOf(uint32_t number) const;
  void Forget(const RawSample& sample);
  void Remember(const RawSample& sample, uint32_t number, StackWalker& walker);
  bool DiffersInVain(const KnownStacks::Entry& entry, const RawSample& sample, StackWalker& walker);

  KnownStacks& table_;
  base::Array<wire::FrameId> frames_{kMaxFrames};
  base::Array<Extent> extents_{kMaxStacks};  // By a stack's number less one.
  base::FlatMap<uint32_t> numbers_{kMaxStacks};

  // Of the sample in hand.
  std::span<const uintptr_t> stack_;  // From its sp on.
  uintptr_t sp_ = 0;
  bool all_listed_ = false;
  base::Array<KnownStacks::Word> read_{KnownStacks::kMaxWords};
  base::Array<KnownStacks::Word> agreed_{KnownStacks::kMaxWords};
  base::Array<size_t> spoiled_{KnownStacks::kMaxWords};  // While not empty, these read wrong.
};

}  // namespace hotwick::agent
