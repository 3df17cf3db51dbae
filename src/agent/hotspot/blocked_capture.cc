#include "agent/hotspot/blocked_capture.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "agent/core/process_memory.h"
#include "agent/hotspot/signal/capture.h"
#include "agent/hotspot/signal/java_labels.h"
#include "unwind/registers.h"

namespace hotwick::hotspot {
namespace {

constexpr uintptr_t kWord = sizeof(uintptr_t);
constexpr size_t kHeaderWords = sizeof(Captured) / kWord;

// A copy of the first `bytes` of a blocked thread's JavaThread. All its fields read as 0 if it has
// none.
class OtherJavaThread {
 public:
  OtherJavaThread(const agent::BlockedThread& thread, size_t bytes) {
    const uintptr_t slot = g_thread_slot.load();
    uintptr_t address = 0;
    const size_t size = std::min(bytes, sizeof(words_));
    if (slot != 0 && thread.memory.Read(thread.thread_pointer + slot, &address, kWord) &&
        thread.memory.Read(address, words_.data(), size) && IsJavaThreadType(words_[0])) {
      size_ = size;
    }
  }

  template <typename T>
  T Field(uintptr_t offset) const {
    T value{};
    if (offset != 0 && offset + sizeof(value) <= size_) {
      std::memcpy(&value, reinterpret_cast<const char*>(words_.data()) + offset, sizeof(value));
    }
    return value;
  }

 private:
  std::array<uintptr_t, 512> words_;
  size_t size_ = 0;
};

}  // namespace

// glibc keeps the values of the first keys in the control block itself.
void LearnThreadSlot(pthread_key_t key) {
  constexpr uintptr_t kControlBlockBytes = 2048;
  const agent::ProcessMemory process;
  const auto thread = reinterpret_cast<uintptr_t>(pthread_getspecific(key));
  for (uintptr_t at = kWord; at < kControlBlockBytes; at += kWord) {
    const uintptr_t offset = unwind::kControlBlockOffset + at;
    if (process.Load(unwind::ThreadPointer() + offset) == thread)
      return g_thread_slot.store(offset);
  }
}

size_t CaptureBlocked(const agent::BlockedThread& thread, std::span<uintptr_t> words) {
  Captured captured{.classes = CurrentClassCounts()};
  // Acquire: pairs with the store of the first type, which publishes the offsets.
  if (g_capture.java_thread_types[0].load(std::memory_order_acquire) != 0) {
    const bool knows_chunks = g_capture.knows_chunks.load();
    const OtherJavaThread java(thread,
                               std::max(g_capture.anchor_offset + sizeof(Anchor),
                                        knows_chunks ? g_capture.chunks.thread_entry + kWord : 0));
    captured.anchor = java.Field<Anchor>(g_capture.anchor_offset);
    const uint64_t collections = g_capture.collections.load();
    if (knows_chunks && !g_capture.collecting.load()) {
      const ChunkLayout& layout = g_capture.chunks;
      const ChunkCopy copy =
          CopyChunksAt(layout, thread.memory, java.Field<uintptr_t>(layout.thread_entry),
                       captured.anchor.sp, words.subspan(kHeaderWords));
      if (!g_capture.collecting.load() && g_capture.collections.load() == collections) {
        captured.chunks = copy;
      }
    }
  }
  std::memcpy(words.data(), &captured, sizeof(captured));
  return kHeaderWords + captured.chunks.words;
}

}  // namespace hotwick::hotspot
