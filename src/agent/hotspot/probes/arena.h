#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <span>
#include <string_view>
#include <type_traits>

#include "base/pages.h"

namespace hotwick::hotspot {

// Zeroed memory that any thread can take without waiting, and that never moves. All of it is freed
// at once. Pages cost nothing until they are used.
class Arena {
 public:
  explicit Arena(size_t bytes)
      : start_(static_cast<char*>(base::AllocatePages(bytes))),
        bytes_(start_ == nullptr ? 0 : bytes) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { base::FreePages(start_, bytes_); }

  // Null when there is no room.
  template <typename T>
  T* Take(size_t count = 1) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= kAlignment);
    const size_t size = (count * sizeof(T) + kAlignment - 1) & ~(kAlignment - 1);
    const size_t offset = used_.fetch_add(size, std::memory_order_relaxed);
    return offset + size <= bytes_ ? reinterpret_cast<T*>(start_ + offset) : nullptr;
  }

  // The copy ends in a zero byte. It is empty when there is no room.
  std::string_view Copy(std::string_view text) {
    char* copy = Take<char>(text.size() + 1);
    if (copy == nullptr) return {};
    std::ranges::copy(text, copy);
    return {copy, text.size()};
  }

  bool overflowed() const { return used_.load(std::memory_order_relaxed) > bytes_; }

 private:
  static constexpr size_t kAlignment = 8;

  char* const start_;
  const size_t bytes_;
  std::atomic<size_t> used_ = 0;
};

}  // namespace hotwick::hotspot
