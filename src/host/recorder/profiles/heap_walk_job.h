#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <thread>

#include "host/heap/budget.h"
#include "host/os/file.h"
#include "host/recording/heap_model.h"

namespace hotwick::heap {
class StreamReader;
}

namespace hotwick::recorder {

// One walk of a process's heap. A thread of its own reads the stream and then searches it. Whatever
// the target does, the job comes to a result.
class HeapWalkJob {
 public:
  // `runtime` is as in wire::Hello.
  HeapWalkJob(pid_t pid, std::string runtime);
  HeapWalkJob(const HeapWalkJob&) = delete;
  HeapWalkJob& operator=(const HeapWalkJob&) = delete;
  ~HeapWalkJob();

  // Sends the request, unless that is done. `agent` may be full, so call it again and again.
  void Ask(int agent);
  // Brings the result soon, with a problem.
  void GiveUp();

  bool needs_agent() const { return stage_ == Stage::kReading; }
  bool done() const { return stage_ == Stage::kDone; }
  // Once it is done. The process is left to the caller.
  recording::HeapWalk& result() { return result_; }

 private:
  enum class Stage : uint8_t { kReading, kSearching, kDone };

  void Run();
  // Returns how long the stream went on.
  uint64_t Read(heap::StreamReader& reader);

  const pid_t pid_;
  const std::string runtime_;
  const std::shared_ptr<heap::MemoryPool> pool_;
  os::Fd our_end_;
  os::Fd their_end_;  // Until it is sent.
  std::atomic<Stage> stage_ = Stage::kReading;
  std::atomic<bool> given_up_ = false;
  recording::HeapWalk result_;
  std::thread thread_;
};

}  // namespace hotwick::recorder
