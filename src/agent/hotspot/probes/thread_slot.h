#pragma once

#include <pthread.h>

#include <atomic>
#include <bit>
#include <cstdint>

namespace hotwick::hotspot {

// A word for each thread, which starts as 0. Its key is kept for good. A virtual thread has its
// carrier's, so it must not be able to park between a Set and the Get that is meant.
class ThreadSlot {
 public:
  // One thread at a time may call it. False if the process has no key to spare.
  [[nodiscard]] bool Prepare() {
    if (!ready_.load()) ready_.store(pthread_key_create(&key_, nullptr) == 0);
    return ready_.load();
  }

  uint64_t Get() const {
    return ready_.load() ? std::bit_cast<uint64_t>(pthread_getspecific(key_)) : 0;
  }
  // Only the first of a thread can fail.
  bool Set(uint64_t word) const {
    return ready_.load() && pthread_setspecific(key_, std::bit_cast<void*>(word)) == 0;
  }
  uint64_t Take() const {
    const uint64_t word = Get();
    if (word != 0) Set(0);
    return word;
  }

 private:
  pthread_key_t key_{};
  std::atomic<bool> ready_ = false;
};

}  // namespace hotwick::hotspot
