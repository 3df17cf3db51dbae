// How a session ends: the triggers stop, the heap is walked, the agent goes, and the search ends.

#include <sys/socket.h>

#include <utility>

#include "base/clock.h"
#include "host/heap/stream_reader.h"
#include "host/os/unix_socket.h"
#include "host/recorder/session.h"

namespace hotwick::recorder {
namespace {

constexpr uint64_t kWalkTickNs = 10 * base::kNsPerMs;

}  // namespace

void Session::Stop(uint64_t now_ns) {
  if (phase_ > Phase::kSampling) return;
  if (!was_sampled()) {
    phase_ = Phase::kEnded;
    return;
  }
  profile_->Stop(base::UnixNs());
  if (counters_) counters_->Read();
  if (!std::exchange(wants_walk_, false)) return LetAgentGo(now_ns);
  walk_.emplace(static_cast<pid_t>(process_.pid), process_.runtime);
  phase_ = Phase::kWalking;
  AttendWalk(now_ns);
}

void Session::GiveUpWalk() {
  wants_walk_ = false;
  if (walk_) walk_->GiveUp();
}

void Session::AttendWalk(uint64_t now_ns) {
  next_tick_ns_ = now_ns + kWalkTickNs;
  // Timers go first, since the walk's own work is no part of the profile.
  if (phase_ == Phase::kWalking) profile_->threads().SyncTimers();
  walk_->Ask(socket_.get());
  if (phase_ == Phase::kWalking) {
    DrainRing();
    if (!walk_->needs_agent()) LetAgentGo(now_ns);
  } else if (walk_->done()) {
    walk_->result().process = process_index_;
    owner_.writer().AddHeapWalk(walk_->result());
    phase_ = Phase::kEnded;
  }
}

void Session::LetAgentGo(uint64_t now_ns) {
  shutdown(socket_.get(), SHUT_WR);
  phase_ = Phase::kStopping;
  next_tick_ns_ = now_ns + (probe_ ? kProbePatienceNs : kPatienceNs);
}

// The agent is not sent away, which would stir up a runtime that is dying. The socket stays open
// for the runtime's last words, until the process ends.
void Session::OnDying(const wire::Dying& message, uint64_t now_ns) {
  crash_->Hear(message);
  if (message.stage != wire::Dying::Stage::kWritten) return;
  if (phase_ == Phase::kSampling) {
    profile_->Stop(base::UnixNs());
    if (counters_) counters_->Read();
    phase_ = Phase::kStopping;
    next_tick_ns_ = now_ns + kPatienceNs;
  }
  DrainRing();
  // A thread that never hears this goes on when its patience ends.
  (void)os::Send(socket_.get(), wire::BytesOf(message));
}

void Session::End() {
  // An agent that has lost its socket ends in good order, but before anyone has asked it to.
  const bool unasked = phase_ == Phase::kSampling;
  if (unasked) profile_->Stop(base::UnixNs());
  if (!DrainRing(kLastWorkNs)) drops_.Add(Drops::kUnread);
  events_->Settle();
  const bool whole = profile_->Finish();
  if (wall_) wall_->Finish();
  if (probe_) {
    probe_->Finish(whole);
    for (const std::string& note : probe_->progress().notes) AddAgentsNote(note);
  }
  if (!whole || unasked) {
    AddNote(fmt::format(
        "The process was killed, stopped or replaced by exec, or closed the agent's socket, before "
        "it could hand over its last samples{}.",
        trigger_setup_.wanted ? "; their time shows as [unsampled]" : ""));
  }
  PublishProcess();
  if (wants_walk_) {
    owner_.writer().AddHeapWalk({.process = process_index_,
                                 .time_ns = base::UnixNs(),
                                 .problem = std::string(heap::kCutShort)});
  }
  if (auto crash = crash_->Finish()) owner_.deaths().Report(process_index_, std::move(*crash));
  owner_.deaths().OnSessionEnd(process_index_, whole || announced_exit_, base::MonotonicNs());
  phase_ = walk_ ? Phase::kSearching : Phase::kEnded;
  next_tick_ns_ = 0;
}

}  // namespace hotwick::recorder
