#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "host/push/backend.h"
#include "host/store/spool.h"

namespace hotwick::push {

// Empties a spool into a back end, on a thread of its own, so that nothing else waits for that.
class Shipper {
 public:
  using Clock = std::chrono::steady_clock;
  using Tell = std::function<void(const std::string&)>;

  struct Counts {
    store::Spool::Counts spool;
    uint64_t failures = 0;
    bool failing = false;
  };

  Shipper(const BackendSettings& settings, store::Spool& spool, Tell tell);
  // Waits for the spool to empty, until the deadline of Finish.
  ~Shipper();

  // The spool has got more.
  void Wake();
  // What is not sent by then stays in the spool.
  void Finish(Clock::time_point deadline);

  std::string_view name() const { return name_; }
  Counts counts() const { return {spool_.counts(), failures_.load(), failing_.load()}; }

 private:
  void Run();
  // How long to wait before the next try, if this one has failed.
  std::optional<Clock::duration> TryOnce();
  void TellOfDrops();

  std::string_view name_;
  store::Spool& spool_;
  Tell tell_;
  std::atomic<bool> abort_ = false;
  std::unique_ptr<Backend> backend_;
  std::atomic<uint64_t> failures_ = 0;
  std::atomic<bool> failing_ = false;
  Clock::duration backoff_{};
  Clock::time_point not_before_;  // As the server has asked.
  Clock::time_point next_complaint_;
  uint64_t told_drops_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Clock::time_point> deadline_;
  bool done_ = false;
  std::thread thread_;
};

}  // namespace hotwick::push
