#include "host/recorder/recorder.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>

#include "base/clock.h"
#include "host/attach/target_text.h"
#include "host/os/machine.h"
#include "host/os/process.h"
#include "host/os/unix_socket.h"
#include "host/recorder/codemap/code_sink.h"
#include "host/recorder/flight/flight_recorder.h"
#include "host/recorder/follower.h"
#include "host/recorder/rotation.h"
#include "host/recording/probe_events.h"

namespace hotwick::recorder {
namespace {

constexpr uint64_t kFlushPeriodNs = base::kNsPerSecond;
constexpr uint64_t kRotationFlushPeriodNs = 2 * base::kNsPerSecond;
// A file ends where all of its samples are in, unless the agent is further behind than this.
constexpr uint64_t kLongestLagNs = base::kNsPerSecond;
constexpr uint64_t kLongestArmingNs = 60 * base::kNsPerSecond;
constexpr size_t kMaxSessions = 1024;
// After an exec, the last one may not have ended yet.
constexpr ptrdiff_t kMaxSessionsOfProcess = 4;

// We hold a descriptor or two for each of the target's threads.
void RaiseDescriptorLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

Recorder::Recorder(Settings settings, std::optional<OutputFile> output, Source source)
    : settings_(std::move(settings)),
      output_(std::move(output)),
      source_(std::move(source)),
      flush_period_ns_(settings_.rotation != nullptr ? kRotationFlushPeriodNs : kFlushPeriodNs) {
  RaiseDescriptorLimit();
}

Recorder::~Recorder() = default;

recording::Writer& Recorder::writer() {
  if (writer_) return *writer_;
  next_flush_ns_ = base::MonotonicNs();
  StartClock(settings_.probe ? kLongestArmingNs : 0);
  wire::EventGroups groups = settings_.groups;
  if (settings_.probe) groups.Add(recording::kProbeGroup);
  const recording::Settings written{
      .tool_version = settings_.tool_version,
      .host = os::HostName(),
      .start_ns = base::UnixNs(),
      .interval_ns = static_cast<uint64_t>(settings_.interval.count()),
      .max_depth = settings_.max_depth,
      .cpu = settings_.cpu,
      .alloc_interval_bytes = settings_.heap.interval_bytes,
      .live = settings_.heap.live,
      .groups = groups};
  if (Rotation* rotation = settings_.rotation) {
    file_start_ns_ = written.start_ns;
    writer_.emplace(rotation->Open(file_start_ns_), rotation->name(), written);
    PlanCut();
  } else if (settings_.keep) {
    writer_.emplace(os::Fd(open("/dev/null", O_WRONLY | O_CLOEXEC)), output_->path(), written);
    flight_ = std::make_unique<FlightRecorder>(settings_, written, *writer_, output_->path());
  } else {
    writer_.emplace(output_->Take(), output_->path(), written);
  }
  if (settings_.follower != nullptr) writer_->CopyTo(settings_.follower->recent());
  return *writer_;
}

symbols::Symbolizer& Recorder::symbolizer() {
  return settings_.rotation != nullptr ? settings_.rotation->symbolizer() : symbolizer_;
}

void Recorder::PlanCut() {
  const uint64_t period_ns = settings_.rotation->period_ns();
  next_cut_ns_ = (base::MonotonicNs() / period_ns + 1) * period_ns;
}

Status Recorder::Rotate() {
  PlanCut();
  const uint64_t now_ns = base::UnixNs();
  uint64_t cut_ns = now_ns;
  for (Session& session : sessions_) cut_ns = std::min(cut_ns, session.CatchUp());
  // The clock may have been set back.
  file_start_ns_ = std::max({cut_ns, now_ns - kLongestLagNs, std::min(file_start_ns_, now_ns)});
  if (Status finished = writer_->Finish(file_start_ns_); !finished) return finished;
  settings_.rotation->Close(file_start_ns_);
  writer_->Continue(settings_.rotation->Open(file_start_ns_), file_start_ns_);
  return writer_->Flush(file_start_ns_);
}

void Recorder::StartClock(uint64_t delay_ns) {
  if (settings_.duration) end_ns_ = base::MonotonicNs() + delay_ns + settings_.duration->count();
}

bool Recorder::is_due_to_end() const {
  return base::MonotonicNs() >= end_ns_ ||
         (settings_.probe && settings_.probe->listener.wants_end()) ||
         (settings_.code != nullptr && settings_.code->wants_end()) ||
         (settings_.follower != nullptr && os::WaitReadable(settings_.follower->end_fd(), {}));
}

Status Recorder::Step(std::span<const int> wake_fds) {
  Serve(wake_fds);
  if (flight_) flight_->Attend(sessions_);
  if (writer_ && writer_->IsCrowded()) ForgetUnused();
  if (settings_.probe && settings_.probe->listener.armed() && !std::exchange(armed_, true)) {
    StartClock(0);
  }
  const uint64_t now_ns = base::MonotonicNs();
  if (now_ns >= next_cut_ns_) return Rotate();
  // Waking up is most of our cost, so a flush comes early rather than have a wake-up of its own.
  const bool can_wait =
      NextDueNs() < next_flush_ns_ || now_ns + flush_period_ns_ / 2 < next_flush_ns_;
  if (!writer_ || (now_ns < next_flush_ns_ && can_wait)) return {};
  next_flush_ns_ = now_ns + flush_period_ns_;
  const uint64_t reached_ns = stopped_ns_.value_or(base::UnixNs());
  Status written = writer_->Flush(reached_ns);
  if (settings_.follower != nullptr) settings_.follower->OnFlush(reached_ns, false);
  if (!written) GiveUpWalks();
  return written;
}

Status Recorder::Finish(int signal_fd, const std::function<bool()>& interrupted) {
  const uint64_t stopped_ns = stopped_ns_.value_or(base::UnixNs());
  stopped_ns_ = stopped_ns;
  source_.listener = -1;
  end_ns_ = next_cut_ns_ = UINT64_MAX;
  armed_ = true;
  for (Session& session : sessions_) session.Stop(base::MonotonicNs());
  RemoveEndedSessions();
  while (open_sessions() != 0) {
    // The writer keeps its error for the end.
    (void)Step(std::array{signal_fd});
    if (interrupted()) GiveUpWalks();
  }
  if (!writer_) return {};
  if (flight_) return flight_->Finish(stopped_ns, *output_);
  Status finished = writer_->Finish(stopped_ns);
  if (settings_.rotation != nullptr) settings_.rotation->Close(stopped_ns);
  if (finished && output_) finished = output_->RestoreIfDeleted();
  if (settings_.follower != nullptr) settings_.follower->OnFlush(stopped_ns, true);
  return finished;
}

void Recorder::Serve(std::span<const int> wake_fds) {
  std::vector<pollfd> watched;
  for (const Session& session : sessions_) watched.push_back({session.socket(), POLLIN});
  for (const int fd : deaths_.fds()) watched.push_back({fd, POLLIN});
  for (const int fd : wake_fds) watched.push_back({fd, POLLIN});
  for (const int fd : flight_ ? flight_->WakeFds() : std::vector<int>()) {
    watched.push_back({fd, POLLIN});
  }
  // It stays readable while the sessions end.
  if (settings_.follower != nullptr && source_.listener >= 0) {
    watched.push_back({settings_.follower->end_fd(), POLLIN});
  }
  watched.push_back({source_.listener, POLLIN});
  const uint64_t due_ns = NextDueNs();
  const timespec timeout = base::ToTimespec(due_ns - std::min(due_ns, base::MonotonicNs()));
  ppoll(watched.data(), watched.size(), &timeout, nullptr);

  const pollfd* entry = watched.data();
  for (Session& session : sessions_) {
    if ((entry++)->revents != 0) session.OnReadable(base::MonotonicNs());
    session.Tick(base::MonotonicNs());
    if (const auto& refusal = session.refusal()) refusals_.push_back(*refusal);
    has_refused_ |= !refusals_.empty();
  }
  deaths_.Tick(base::MonotonicNs());
  if (std::ranges::any_of(sessions_, &Session::sampling)) {
    stopped_ns_.reset();
  } else if (!stopped_ns_ &&
             (deaths_.pending() != 0 || std::ranges::any_of(sessions_, &Session::walking))) {
    stopped_ns_ = base::UnixNs();
  }
  RemoveEndedSessions();
  if (watched.back().revents == 0) return;
  Admit(os::Fd(accept4(source_.listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)));
}

void Recorder::RemoveEndedSessions() {
  for (Session& session : sessions_) {
    if (flight_) flight_->Observe(session);
  }
  sessions_.remove_if([](const Session& session) { return session.ended(); });
}

void Recorder::ForgetUnused() {
  recording::InUse in_use;
  for (const Session& session : sessions_) {
    if (session.was_sampled()) session.ListInUse(in_use);
  }
  deaths_.ListInUse(in_use);
  writer_->KeepOnly(in_use);
}

void Recorder::GiveUpWalks() {
  for (Session& session : sessions_) session.GiveUpWalk();
}

uint64_t Recorder::NextDueNs() const {
  uint64_t due_ns =
      std::min({next_flush_ns_, next_cut_ns_, end_ns_, base::MonotonicNs() + flush_period_ns_});
  if (flight_) due_ns = std::min(due_ns, flight_->NextDueNs());
  for (const Session& session : sessions_) due_ns = std::min(due_ns, session.next_tick_ns());
  return std::min(due_ns, deaths_.next_due_ns());
}

Status Recorder::CheckRoomFor(uint32_t pid) const {
  if (std::ranges::count(sessions_, pid, &Session::pid) >= kMaxSessionsOfProcess) {
    return Fail("it has connected {} times already", kMaxSessionsOfProcess);
  }
  if (open_sessions() < kMaxSessions) return {};
  return Fail("{} others are being recorded, which is the limit; choose some with --only",
              kMaxSessions);
}

void Recorder::Admit(os::Fd socket) {
  if (!socket) return;
  const auto peer = os::PeerCredentials(socket.get());
  if (!peer || !source_.admits(*peer)) return;
  recording::Process process{.pid = static_cast<uint32_t>(peer->pid), .attached = source_.attached};
  if (auto command = os::ReadCommandLine(peer->pid)) process.command = std::move(*command);
  // The flag that brought our agent is no part of the user's command.
  std::erase_if(process.command, [](const std::string& word) {
    return word.starts_with("-agentpath:") && word.find("/libhotwick.so=") != std::string::npos;
  });
  if (!settings_.only.empty() && !attach::MatchesCommand(settings_.only, process.command)) return;
  auto reader = os::Credentials::OfPeer(socket.get());
  if (const Status room = reader ? CheckRoomFor(process.pid) : reader.error(); !room) {
    refusals_.push_back(Fail("cannot record process {}: {}", process.pid, room.error().message));
    has_refused_ = true;
    return;
  }
  if (settings_.rotation != nullptr) process.labels = settings_.rotation->labels();
  symbolizer().Remember(peer->pid, std::move(*reader));
  sessions_.emplace_back(static_cast<Owner&>(*this), std::move(socket), std::move(process),
                         base::MonotonicNs());
}

}  // namespace hotwick::recorder
