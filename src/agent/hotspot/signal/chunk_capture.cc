#include "agent/hotspot/signal/chunk_capture.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "arch/agent/hotspot/machine.h"

namespace hotwick::hotspot {
namespace {

constexpr size_t kWord = sizeof(uintptr_t);
constexpr uintptr_t kEntryContinuation = 2 * kWord;  // In a ContinuationEntry; not exported.
constexpr size_t kMaxChunks = 64;

template <typename T>
T FieldOf(uintptr_t thread, uintptr_t offset) {
  return *reinterpret_cast<const volatile T*>(thread + offset);
}

// Whether no pause of a collector's is under way, and the thread's own references are up to date.
// Java code holds a pause off. Any pause arms every thread's poll, which only that thread disarms.
bool IsInStepWithCollector(const ChunkLayout& layout, uintptr_t thread) {
  constexpr int32_t kInJava = 8;
  return FieldOf<int32_t>(thread, layout.thread_state) == kInJava ||
         (FieldOf<uintptr_t>(thread, layout.thread_poll) & 1) == 0;
}

size_t SizeOf(const References& references) {
  return references.form == References::Form::kCompressed ? sizeof(uint32_t) : kWord;
}

class ChunkHeader {
 public:
  explicit ChunkHeader(const ChunkLayout& layout) : layout_(layout) {}

  bool Read(agent::KernelRoute heap, uintptr_t chunk) {
    return heap.Read(chunk, words_.data(), layout_.stack);
  }
  uintptr_t parent() const { return Field(layout_.parent, SizeOf(layout_.references)); }
  size_t sp() const { return Field(layout_.sp, sizeof(int32_t)); }
  size_t bottom() const { return Field(layout_.bottom, sizeof(int32_t)); }

  // A chunk refers to its continuation, in a field that the JVM hides.
  bool BelongsTo(agent::KernelRoute heap, uintptr_t continuation) const {
    constexpr uintptr_t kBelowColour = (uintptr_t{1} << 42) - 1;  // In the first ZGC's references.
    const bool is_plain = layout_.references.form == References::Form::kPlain;
    const uintptr_t mask = is_plain ? kBelowColour : UINTPTR_MAX;
    const auto is_it = [&](uintptr_t address) {
      return address != 0 && ((address ^ continuation) & mask) == 0;
    };
    const References& references = layout_.references;
    return std::ranges::any_of(words_, is_it,
                               [&](auto word) { return references.AddressIn(word); }) ||
           std::ranges::any_of(words_, is_it,
                               [&](auto word) { return references.Follow(heap, word); });
  }

 private:
  uintptr_t Field(uintptr_t offset, size_t size) const {
    uintptr_t value = 0;
    std::memcpy(&value, reinterpret_cast<const std::byte*>(words_.data()) + offset, size);
    return value;
  }

  const ChunkLayout& layout_;
  std::array<uintptr_t, ChunkLayout::kMaxHeaderBytes / kWord> words_{};
};

// The JVM mends a reference before it changes the chunk behind it. So a chunk that a concurrent
// collector has left behind is as good as its new copy, until its memory is reused.
ChunkCopy CopyList(const ChunkLayout& layout, agent::KernelRoute heap, uintptr_t continuation,
                   std::span<uintptr_t> out) {
  const References& references = layout.references;
  ChunkCopy copy;
  uintptr_t next = 0;
  if (!heap.Read(continuation + layout.continuation_tail, &next, SizeOf(references))) return copy;
  for (size_t count = 0; count < kMaxChunks; ++count) {
    const uintptr_t chunk = references.Follow(heap, next);
    copy.whole = chunk == 0;
    ChunkHeader header(layout);
    if (copy.whole || !header.Read(heap, chunk)) break;
    if (references.MayBeStale(next) && !header.BelongsTo(heap, continuation)) break;
    next = header.parent();
    if (header.sp() >= header.bottom()) continue;

    const size_t words = header.bottom() - header.sp() + ChunkCopy::kWordsBelowSp;
    const uintptr_t start = chunk + layout.stack + (header.sp() - ChunkCopy::kWordsBelowSp) * kWord;
    if (words >= out.size() - copy.words) break;
    if (!heap.Read(start, &out[copy.words + 1], words * kWord)) break;
    out[copy.words] = words;
    copy.words += static_cast<uint32_t>(1 + words);
  }
  return copy;
}

}  // namespace

uintptr_t References::AddressIn(uintptr_t reference) const {
  if (reference == 0 || form == Form::kPlain) return reference;
  if (form == Form::kCompressed) return base + (reference << shift);
  return WithoutColour(reference);
}

uintptr_t References::Follow(agent::KernelRoute heap, uintptr_t reference) const {
  const uintptr_t address = AddressIn(reference);
  if (address == 0 || !MayBeStale(reference)) return address;
  return forwarding.Follow(heap, reference, address, *stale_colours);
}

ChunkCopy CopyChunks(const ChunkLayout& layout, agent::KernelRoute heap, uintptr_t thread,
                     uintptr_t last_java_sp, std::span<uintptr_t> out) {
  const ChunkCopy copy = CopyChunksAt(layout, heap, FieldOf<uintptr_t>(thread, layout.thread_entry),
                                      last_java_sp, out);
  return IsInStepWithCollector(layout, thread) ? copy : ChunkCopy{};
}

ChunkCopy CopyChunksAt(const ChunkLayout& layout, agent::KernelRoute heap, uintptr_t entry,
                       uintptr_t last_java_sp, std::span<uintptr_t> out) {
  // The JVM moves the anchor to the entry before it adds the stack's frames to the chunks.
  if (entry == 0 || entry == last_java_sp) return {};
  uintptr_t continuation = 0;
  if (!heap.Read(entry + kEntryContinuation, &continuation, kWord)) return {};
  return CopyList(layout, heap, continuation, out);
}

}  // namespace hotwick::hotspot
