#include "agent/core/stack_memory.h"

#include <algorithm>

namespace hotwick::agent {
namespace {

constexpr size_t kWordBytes = sizeof(uintptr_t);

}  // namespace

StackMemory::Stack StackMemory::StackOf(const RawSample& sample, StackWalker& walker) {
  if (sample.record.detail != 0) return {FramesOf(sample.record.detail), false};
  sp_ = sample.registers.frame().sp;
  stack_ =
      std::span(sample.captured().data() + sample.captured_words, sample.stack_bytes / kWordBytes)
          .subspan((sp_ - sample.stack_start) / kWordBytes);
  read_.Clear();
  all_listed_ = true;
  const Stack stack = walker.WalkSample(sample, this);
  // What could not be named now may have a name the next time.
  const bool sound =
      all_listed_ && stack.whole && std::ranges::count(stack.frames, wire::FrameId::kUnknown) == 0;
  const uint32_t number = sound ? Keep(stack.frames) : 0;
  if (number == 0) {
    Forget(sample);
    return stack;
  }
  Remember(sample, number, walker);
  return {FramesOf(number), false};
}

void StackMemory::OnRead(uintptr_t address, std::span<std::byte> bytes) {
  if (!spoiled_.empty()) {
    for (std::byte& byte : bytes) {
      if (std::ranges::count(spoiled_, (address++ - sp_) / kWordBytes) != 0) byte = ~byte;
    }
    return;
  }
  all_listed_ &= address >= sp_;
  const size_t last = (address + bytes.size() - 1 - sp_) / kWordBytes;
  for (size_t index = (address - sp_) / kWordBytes; all_listed_ && index <= last; ++index) {
    all_listed_ = read_.Push({index, stack_[index]});
  }
}

uint32_t StackMemory::Keep(std::span<const wire::FrameId> frames) {
  uint64_t hash = 0;
  for (const wire::FrameId frame : frames) hash = base::Hash(static_cast<uint64_t>(frame), hash);
  if (const uint32_t* known = numbers_.Find(hash | 1)) {
    return std::ranges::equal(FramesOf(*known), frames) ? *known : 0;
  }
  const Extent extent{static_cast<uint32_t>(frames_.size()), static_cast<uint32_t>(frames.size())};
  if (!frames_.Append(frames) || !extents_.Push(extent)) return 0;
  const auto number = static_cast<uint32_t>(extents_.size());
  return numbers_.Put(hash | 1, number) != nullptr ? number : 0;
}

std::span<const wire::FrameId> StackMemory::FramesOf(uint32_t number) const {
  if (number > extents_.size()) return {};
  return frames_.view().subspan(extents_[number - 1].first, extents_[number - 1].count);
}

// An entry that is not renewed would go on giving ids that the recorder may have forgotten.
void StackMemory::Forget(const RawSample& sample) {
  const uint64_t key = KnownStacks::KeyOf({sample.record.tid, sp_, sample.captured()});
  for (KnownStacks::Entry& entry : table_.EntriesFor(key)) {
    if (entry.Match(key, stack_) != 0) entry.Set(0, 0, {}, 0);
  }
}

void StackMemory::Remember(const RawSample& sample, uint32_t number, StackWalker& walker) {
  const uint64_t key = KnownStacks::KeyOf({sample.record.tid, sp_, sample.captured()});
  const uint64_t now_ns = sample.record.time_ns;
  const auto entries = table_.EntriesFor(key);
  for (KnownStacks::Entry& entry : entries) {
    const uint32_t matched = entry.Match(key, stack_);
    if (matched == number) return;
    if (matched != 0) return entry.Set(key, number, read_.view(), now_ns);
  }
  for (KnownStacks::Entry& entry : entries) {
    if (entry.key() == key && entry.number() == number && DiffersInVain(entry, sample, walker)) {
      return entry.Set(key, number, agreed_.view(), now_ns);
    }
  }
  std::ranges::min_element(entries, {}, &KnownStacks::Entry::renewed_ns)
      ->Set(key, number, read_.view(), now_ns);
}

// A walk also reads words that it never uses, such as a saved register that holds a loop's counter.
// Those that differ from an equal stack's are such words if the walk gives the same without them.
bool StackMemory::DiffersInVain(const KnownStacks::Entry& entry, const RawSample& sample,
                                StackWalker& walker) {
  agreed_.Clear();
  size_t next = 0;
  bool listed = true;
  for (const KnownStacks::Word& word : read_) {
    const bool in_entry = next < entry.count() && entry.word(next).index == word.index;
    listed &= in_entry && entry.word(next++).value == word.value ? agreed_.Push(word)
                                                                 : spoiled_.Push(word.index);
  }
  const bool same =
      listed && !spoiled_.empty() &&
      std::ranges::equal(walker.WalkSample(sample, this).frames, FramesOf(entry.number()));
  spoiled_.Clear();
  return same;
}

}  // namespace hotwick::agent
