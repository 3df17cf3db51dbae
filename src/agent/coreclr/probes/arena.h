#pragma once

#include <algorithm>
#include <cstddef>
#include <new>
#include <span>
#include <string_view>
#include <type_traits>

#include "base/pages.h"

namespace hotwick::agent::coreclr {

// Memory for what other threads read without a lock: nothing in it moves, or goes before it does.
class Arena {
 public:
  explicit Arena(size_t bytes)
      : start_(static_cast<std::byte*>(base::AllocatePages(bytes))),
        bytes_(start_ == nullptr ? 0 : bytes) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { base::FreePages(start_, bytes_); }

  // Empty when there is no room.
  template <typename T>
  std::span<T> New(size_t count) {
    const std::span<T> items = Zeroed<T>(count);
    for (T& item : items) new (&item) T{};
    return items;
  }

  // The same for what begins as zeroes. Its pages cost nothing until they are used.
  template <typename T>
  std::span<T> Zeroed(size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    const size_t at = (used_ + alignof(T) - 1) / alignof(T) * alignof(T);
    if (at > bytes_ || count > (bytes_ - at) / sizeof(T)) {
      ran_out_ = true;
      return {};
    }
    used_ = at + count * sizeof(T);
    return {reinterpret_cast<T*>(start_ + at), count};
  }

  std::string_view Keep(std::string_view text) {
    const auto letters = New<char>(text.size());
    std::copy_n(text.begin(), letters.size(), letters.begin());
    return {letters.data(), letters.size()};
  }

  bool ran_out() const { return ran_out_; }

 private:
  std::byte* start_;
  size_t bytes_;
  size_t used_ = 0;
  bool ran_out_ = false;
};

}  // namespace hotwick::agent::coreclr
