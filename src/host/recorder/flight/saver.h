#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/recorder/flight/plan.h"
#include "host/recorder/flight/requests.h"
#include "host/recorder/flight/save_folder.h"

namespace hotwick::recorder {

struct Save {
  // Each has its own cool-down, but for the last two, which have none.
  enum class Origin : uint8_t { kRule, kSignal, kOutOfMemory, kCrash, kAsker };

  Origin origin = Origin::kRule;
  std::string_view tag;           // Of its file's name.
  recording::Excerpt::Event why;  // The save event.
  std::optional<Asker> asker;
  uint64_t wanted_ns = 0;  // Monotonic.
};

// Decides which saves are made, and writes them one at a time on a thread of its own, so that a
// slow disk costs no sample. Times are monotonic.
class Saver {
 public:
  Saver(const KeepPlan& plan, const std::string& output);

  void Want(Save save);
  // The oldest that has not begun; null if there is none.
  const Save* next() const { return waiting_.empty() ? nullptr : &waiting_.front(); }
  bool busy() const { return written_.valid(); }
  // Begins the next, unless that would pass a cap. It must not be busy.
  void Begin(const Result<Pieces>& file);
  // Concludes the one that is being written, if it is done or if we may `wait` for that.
  void Attend(bool wait, uint64_t now_ns);
  // Readable while Attend has work.
  int wake_fd() const { return done_.get(); }

  const SaveCounts& counts() const { return counts_; }
  void PublishCounts();

 private:
  bool Admit(const Save& save);
  bool FitsCaps(const Save& save, uint64_t bytes);
  void Conclude(const Save& save, const Result<std::string>& path);

  const KeepPlan& plan_;
  SaveFolder folder_;
  std::deque<Save> waiting_;
  std::array<uint64_t, 3> cool_until_ns_{};  // By origin.
  SaveCounts counts_;
  SaveCounts published_;
  uint64_t publish_due_ns_ = 0;
  // Since the last save.
  bool told_of_cool_down_ = false;
  bool told_of_caps_ = false;
  os::Fd done_;
  Save writing_;
  std::future<Result<std::string>> written_;  // Last, since its end waits for the thread.
};

}  // namespace hotwick::recorder
