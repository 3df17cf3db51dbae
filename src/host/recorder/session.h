#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "base/clock.h"
#include "host/os/file.h"
#include "host/os/process_pin.h"
#include "host/os/result.h"
#include "host/recorder/crashes/crash_profile.h"
#include "host/recorder/crashes/deaths.h"
#include "host/recorder/profiles/cpu_profile.h"
#include "host/recorder/profiles/drops.h"
#include "host/recorder/profiles/event_profile.h"
#include "host/recorder/profiles/frame_catalog.h"
#include "host/recorder/profiles/heap_profile.h"
#include "host/recorder/profiles/heap_walk_job.h"
#include "host/recorder/profiles/labels.h"
#include "host/recorder/profiles/probe_profile.h"
#include "host/recorder/profiles/process_counters.h"
#include "host/recorder/settings.h"
#include "host/recorder/shared_ring.h"
#include "host/recording/writer.h"
#include "host/symbols/symbolizer.h"

namespace hotwick::recorder {

// The recorder's side of one agent's session. Times named `now_ns` are monotonic.
class Session {
 public:
  // What the sessions of one recording share.
  class Owner {
   public:
    // Called when a process starts to be sampled; the first call creates the recording.
    virtual recording::Writer& writer() = 0;
    virtual symbols::Symbolizer& symbolizer() = 0;
    virtual const Settings& settings() const = 0;
    virtual Deaths& deaths() = 0;

   protected:
    ~Owner() = default;
  };

  // `socket` does not block. `process` says what we know without asking the agent.
  Session(Owner& owner, os::Fd socket, recording::Process process, uint64_t now_ns);

  // Handles what is on the socket.
  void OnReadable(uint64_t now_ns);
  // Does the periodic work, if it is due.
  void Tick(uint64_t now_ns);
  // Stops the triggers, walks the heap if that is wanted, and asks the agent for its last samples.
  void Stop(uint64_t now_ns);
  // Ends the walk of the heap, or keeps it from starting.
  void GiveUpWalk();

  // For a flight recorder, once it `was_sampled`.
  void ListInUse(recording::InUse& in_use) const;
  // Reads the ring, and gives the Unix time up to which every sample is in.
  uint64_t CatchUp();
  bool TakeSaveRequest() { return std::exchange(save_requested_, false); }
  uint32_t pid() const { return process_.pid; }
  uint32_t process_index() const { return process_index_; }
  const probe::Progress* probe_progress() const { return probe_ ? &probe_->progress() : nullptr; }

  // -1 once nothing more will come from it.
  int socket() const { return phase_ == Phase::kSearching ? -1 : socket_.get(); }
  uint64_t next_tick_ns() const { return next_tick_ns_; }
  bool was_sampled() const { return profile_.has_value(); }
  bool sampling() const { return phase_ == Phase::kSampling; }
  bool walking() const { return walk_.has_value(); }
  bool ended() const { return phase_ == Phase::kEnded; }
  // Why the process could not be recorded at all.
  const std::optional<Error>& refusal() const { return refusal_; }

 private:
  // How long the agent may take over its greeting, and over its last samples.
  static constexpr uint64_t kPatienceNs = 5 * base::kNsPerSecond;
  // And over removing its probes.
  static constexpr uint64_t kProbePatienceNs = 30 * base::kNsPerSecond;
  // The CPU time that an agent's records may cost in one round, and at the end.
  static constexpr uint64_t kRoundWorkNs = 500 * base::kNsPerMs;
  static constexpr uint64_t kLastWorkNs = 3 * base::kNsPerSecond;

  enum class Phase : uint8_t {
    kAwaitingHello,
    kAwaitingRunning,
    kSampling,
    kWalking,  // The agent streams its heap.
    kStopping,
    kSearching,  // The agent has gone, and the walk is not yet done.
    kEnded,
  };

  void OnPacket(std::string_view packet, uint64_t now_ns);
  Status OnHello(std::string_view packet);
  Status CheckAbilities(uint64_t features) const;
  Status ChooseTrigger();
  void Answer(const wire::Question& question, std::string_view tail);
  void BeginSampling(uint64_t now_ns);
  void DoPeriodicWork(uint64_t now_ns);
  void AttendWalk(uint64_t now_ns);
  void LetAgentGo(uint64_t now_ns);
  void OnDying(const wire::Dying& message, uint64_t now_ns);
  // False if `work_ns` did not suffice, which leaves the rest in the ring.
  bool DrainRing(uint64_t work_ns = kRoundWorkNs);
  void OnRecord(const wire::RecordView& record);
  void AddNote(std::string_view sentence);
  void AddAgentsNote(std::string_view sentence);
  void PublishDrops();
  void PublishProcess();
  void End();
  void Refuse(const Error& why);

  Owner& owner_;
  os::Fd socket_;
  recording::Process process_;
  os::ProcessPin pin_{static_cast<pid_t>(process_.pid)};
  uint32_t process_index_ = 0;
  Phase phase_ = Phase::kAwaitingHello;
  uint64_t next_tick_ns_;
  uint64_t tick_period_ns_ = 0;
  TriggerSetup trigger_setup_;
  std::unique_ptr<SharedRing> ring_;
  std::optional<FrameCatalog> catalog_;
  std::optional<CpuProfile> profile_;
  std::optional<HeapProfile> heap_;
  std::optional<EventProfile> events_;
  std::optional<CrashProfile> crash_;
  std::optional<ProcessCounters> counters_;
  std::optional<WallProfile> wall_;
  std::optional<ProbeProfile> probe_;
  AnnouncedLabels labels_;
  Drops drops_;
  bool save_requested_ = false;
  bool wants_walk_;
  bool announced_exit_ = false;
  std::optional<HeapWalkJob> walk_;
  std::optional<Error> refusal_;
};

}  // namespace hotwick::recorder
