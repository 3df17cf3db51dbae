#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <vector>

#include "host/recorder/flight/past.h"
#include "host/recorder/flight/requests.h"
#include "host/recorder/flight/rule_watch.h"
#include "host/recorder/flight/saver.h"
#include "host/recorder/output_file.h"
#include "host/recorder/session.h"
#include "host/recording/tap.h"

namespace hotwick::recorder {

// Takes the place of a recording's file: it holds the recent past, and saves that when something
// happens.
class FlightRecorder final : private recording::Tap {
 public:
  // `settings` has a plan to keep, and outlives it, as does `writer`, which has written nothing.
  FlightRecorder(const Settings& settings, recording::Settings written, recording::Writer& writer,
                 const std::string& output);

  std::vector<int> WakeFds() const;
  uint64_t NextDueNs() const;  // Monotonic.

  // For each session after each round, and before it is destroyed.
  void Observe(Session& session);
  // Hears requests, and saves what is due.
  void Attend(std::list<Session>& sessions);
  // Makes the saves that wait, and writes the output. `end_ns` is Unix.
  Status Finish(uint64_t end_ns, OutputFile& output);

 private:
  struct Running {
    pid_t pid;
    RuleWatch watch;
  };

  void Add(std::string_view block, uint64_t segment_start_ns, bool ends_segment) override;
  bool WantsNewSegment(uint64_t now_ns) const override;
  void OnProcess(uint32_t index, const recording::Process& process) override;
  void OnEvent(uint32_t process, const recording::TimedEvent& event,
               const recording::EventTexts& texts) override;
  void OnSweep(uint32_t process, uint32_t collections) override;

  static Save MakeSave(Save::Origin origin, std::string_view tag, uint32_t process,
                       std::string name, std::string message);
  void SaveIfMet(uint32_t process, const std::optional<RuleWatch::Met>& met);
  void Listen();
  void BeginIfReady(const Save& save, std::list<Session>& sessions);
  Result<Pieces> MakeFile(const recording::Excerpt::Event& why, uint64_t end_ns,
                          uint64_t behind_ns = 0);

  const KeepPlan& plan_;
  recording::Settings written_;
  recording::Writer& writer_;
  Past past_;
  Saver saver_;
  RequestDesk desk_;
  std::map<uint32_t, Running> running_;  // By process.
  bool ends_segment_ = false;
  uint64_t crash_ns_ = 0;       // Of the last, unless a process has been heard of since.
  uint64_t listen_due_ns_ = 0;  // Monotonic.
  bool told_of_deafness_ = false;
};

}  // namespace hotwick::recorder
