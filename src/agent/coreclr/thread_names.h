#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "agent/coreclr/profiling_api.h"
#include "base/mutex.h"
#include "wire/messages.h"

namespace hotwick::agent::coreclr {

// Tells the recorder of threads, by their whole names: the kernel keeps only 15 bytes. A thread is
// usually named before it has an id of the kernel's, so the latest names wait here for one.
class ThreadNames {
 public:
  void Named(ComObject* info, ThreadId thread, std::u16string_view name);
  // Call it on the thread itself.
  void Started(ThreadId thread, uint32_t tid);
  // For one that may never have been started.
  void Ended(ThreadId thread) { Take(thread); }

 private:
  struct Waiting {
    ThreadId thread = 0;
    decltype(wire::ThreadStarted::name) name;
  };

  Waiting Take(ThreadId thread);

  base::Mutex mutex_;
  std::array<Waiting, 256> waiting_{};
  size_t next_ = 0;
};

}  // namespace hotwick::agent::coreclr
