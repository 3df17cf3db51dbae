#include "host/recorder/session.h"

#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "base/clock.h"
#include "host/os/process.h"
#include "host/os/unix_socket.h"
#include "host/recorder/codemap/code_sink.h"
#include "host/recorder/profiles/pdb_answers.h"
#include "host/recorder/work_limit.h"
#include "wire/flight.h"
#include "wire/messages.h"

namespace hotwick::recorder {
namespace {

using base::kNsPerMs;

// The period doubles while no thread comes or goes, and grows with what a round costs.
constexpr uint64_t kShortestTickNs = 20 * kNsPerMs;
constexpr uint64_t kLongestTickNs = 490 * kNsPerMs;  // Two fit between flushes.
// Draining the ring renews each thread's allowance of signals, which must not run out before.
constexpr uint64_t kMostIntervalsPerTick = 1000;
constexpr uint64_t kTickNsPerThread = kNsPerMs;

// The runtime starts its events between two collections, and one that thrashes leaves few such
// gaps.
constexpr uint64_t kStartPatienceNs = 30 * base::kNsPerSecond;

// An agent that floods us cannot keep us from our other work.
constexpr int kMaxPacketsAtOnce = 256;
constexpr size_t kMaxBytesAtOnce = 2 * wire::kRingBytes;
// The agent's notes leave room for ours.
constexpr size_t kMaxAgentsNotes = 32;
constexpr size_t kMaxNotes = 64;

}  // namespace

Session::Session(Owner& owner, os::Fd socket, recording::Process process, uint64_t now_ns)
    : owner_(owner),
      socket_(std::move(socket)),
      process_(std::move(process)),
      next_tick_ns_(now_ns + kPatienceNs),
      wants_walk_(owner.settings().heap.walk) {}

void Session::OnReadable(uint64_t now_ns) {
  std::array<char, sizeof(wire::Question) + wire::kMaxQuestionBytes> packet;
  WorkLimit work(kRoundWorkNs);
  for (int count = 0; count < kMaxPacketsAtOnce && !ended() && socket() >= 0 && !work.IsReached();
       ++count) {
    const ssize_t size = recv(socket_.get(), packet.data(), packet.size(), 0);
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (size > 0) {
      OnPacket({packet.data(), static_cast<size_t>(size)}, now_ns);
    } else if (was_sampled()) {
      End();
    } else {
      Refuse(Fail("it ended, or had no thread or memory to spare, before sampling began"));
    }
  }
}

void Session::OnPacket(std::string_view packet, uint64_t now_ns) {
  if (phase_ == Phase::kAwaitingHello) {
    next_tick_ns_ = now_ns + kStartPatienceNs;
    if (const Status greeted = OnHello(packet); !greeted) Refuse(greeted.error());
  } else if (const auto question = wire::Parse<wire::Question>(packet)) {
    Answer(*question, packet.substr(sizeof(*question)));
  } else if (phase_ == Phase::kAwaitingRunning) {
    if (wire::Parse<wire::Running>(packet)) BeginSampling(now_ns);
    if (const auto refusal = wire::Parse<wire::Refusal>(packet))
      Refuse(Fail("{}", refusal->why.view()));
  } else if (wire::Parse<wire::DrainRing>(packet)) {
    DrainRing();
  } else if (const auto started = wire::Parse<wire::ThreadStarted>(packet)) {
    profile_->thread_catalog().SetRuntimeName(started->tid, started->name.view());
    // Threads that come quickly may go quickly, and each holds a descriptor until it is found gone.
    next_tick_ns_ = phase_ == Phase::kSampling
                        ? std::min(next_tick_ns_, now_ns + 5 * kShortestTickNs)
                        : next_tick_ns_;
  } else if (wire::Parse<wire::SaveRequest>(packet)) {
    save_requested_ = true;
  } else if (wire::Parse<wire::SignalTaken>(packet)) {
    AddNote("Other code in the process took over the sampling signal, so recording stopped early.");
    wants_walk_ = false;
    Stop(now_ns);
  } else if (const auto dying = wire::Parse<wire::Dying>(packet)) {
    OnDying(*dying, now_ns);
  } else if (wire::Parse<wire::Leaving>(packet)) {
    announced_exit_ = true;
    Stop(now_ns);
  }
}

void Session::Answer(const wire::Question& question, std::string_view tail) {
  if (!owner_.settings().probe) return;
  std::string packet(wire::BytesOf(wire::Answer{.number = question.number}));
  packet += AnswerPdbQuestion(static_cast<pid_t>(process_.pid), owner_.symbolizer(), tail);
  // An agent that never hears it goes on without.
  (void)os::Send(socket_.get(), packet);
}

void Session::BeginSampling(uint64_t now_ns) {
  const auto pid = static_cast<pid_t>(process_.pid);
  const auto status = os::ReadTaskStatus(pid);
  recording::Writer& writer = owner_.writer();
  process_index_ = writer.AddProcess(process_);
  owner_.deaths().Watch(writer, process_index_, pid, now_ns);
  catalog_.emplace(pid, writer, owner_.symbolizer());
  if (owner_.settings().keep || owner_.settings().rotation != nullptr) catalog_->AllowRenewals();
  profile_.emplace(writer, owner_.symbolizer(), process_index_, pid,
                   status && status->own_id == pid, trigger_setup_);
  if (owner_.settings().heap.interval_bytes != 0)
    heap_.emplace(writer, *catalog_, profile_->thread_catalog(), process_index_);
  events_.emplace(writer, *catalog_, profile_->thread_catalog());
  crash_.emplace(writer, *catalog_, profile_->thread_catalog());
  if (owner_.settings().groups.has(wire::EventGroup::kRuntime)) {
    counters_.emplace(writer, profile_->thread_catalog().IndexOfNoThread(), pid);
  } else if (owner_.settings().cpu && Throttling::Find(pid)) {
    // A CPU profile under a limit misleads unless it says so.
    counters_.emplace(writer, profile_->thread_catalog().IndexOfNoThread(), pid,
                      ProcessCounters::Scope::kThrottling);
  }
  if (owner_.settings().groups.has(wire::EventGroup::kWall))
    wall_.emplace(writer, *catalog_, profile_->thread_catalog(), trigger_setup_.interval_ns);
  if (const auto& probe = owner_.settings().probe)
    probe_.emplace(*probe, process_.pid, writer, *catalog_, profile_->thread_catalog());
  if (CodeSink* code = owner_.settings().code) {
    code->OnRunning();
    catalog_->DivertTo([code](const recording::Frame& frame) { code->Define(frame); });
  }
  profile_->SetOutputs(owner_.settings().cpu, wall_ ? &*wall_ : nullptr);
  phase_ = Phase::kSampling;
  tick_period_ns_ = kShortestTickNs;
  next_tick_ns_ = now_ns + tick_period_ns_;
  // A launched program that never hears this goes on after a second.
  (void)os::Send(socket_.get(), wire::BytesOf(wire::Running{}));
}

void Session::Tick(uint64_t now_ns) {
  if (ended() || now_ns < next_tick_ns_) return;
  if (phase_ == Phase::kSampling) {
    DoPeriodicWork(now_ns);
  } else if (phase_ == Phase::kWalking || phase_ == Phase::kSearching) {
    AttendWalk(now_ns);
  } else if (was_sampled()) {
    End();
  } else {
    Refuse(phase_ == Phase::kAwaitingHello
               ? Fail("its agent did not answer; check that the process is not stopped")
               : Fail("its runtime did not let the recording start within {} s; it may be stopped "
                      "or always collecting, so try again, or with -e cpu alone",
                      kStartPatienceNs / base::kNsPerSecond));
  }
}

void Session::DoPeriodicWork(uint64_t now_ns) {
  DrainRing();
  ThreadTable& threads = profile_->threads();
  const ThreadTable::Changes changes = threads.Scan(base::UnixNs());
  // The agent has two threads, so this is a dead process whose socket a forked child still holds.
  if (changes.alive <= 1 || !pin_.Holds()) return End();
  if (ring_->corrupt()) {
    AddNote("The process overwrote the memory that it shares with us, so recording stopped early.");
    wants_walk_ = false;
    return Stop(now_ns);
  }
  profile_->Account(base::UnixNs());
  if (counters_) counters_->ReadIfDue();
  PublishProcess();
  const bool synced = threads.SyncTimers();
  // A rotation flushes half as often.
  const uint64_t longest_ns = (owner_.settings().rotation != nullptr ? 2 : 1) * kLongestTickNs;
  tick_period_ns_ =
      std::clamp(changes.any ? tick_period_ns_ / 2 : tick_period_ns_ * 2, kShortestTickNs,
                 std::min(longest_ns, kMostIntervalsPerTick * trigger_setup_.interval_ns));
  const uint64_t floor_ns = std::min(changes.alive * kTickNsPerThread, 4 * kLongestTickNs);
  next_tick_ns_ = now_ns + (synced ? std::max(tick_period_ns_, floor_ns) : kShortestTickNs);
}

uint64_t Session::CatchUp() {
  if (!sampling()) return UINT64_MAX;
  DrainRing();
  return profile_->last_batch().time_ns;
}

bool Session::DrainRing(uint64_t work_ns) {
  WorkLimit work(work_ns);
  bool in_time = true;
  for (size_t bytes = 0; bytes < kMaxBytesAtOnce && in_time; in_time = !work.IsReached()) {
    const auto record = ring_->Next();
    if (!record) break;
    bytes += sizeof(wire::RecordHeader) + record->bytes.size();
    OnRecord(*record);
  }
  if (probe_) probe_->Publish();
  return in_time;
}

void Session::OnRecord(const wire::RecordView& record) {
  if (crash_->Add(record)) return;
  if (CodeSink* code = owner_.settings().code; code != nullptr && code->Add(record)) return;
  if (const auto sample = record.As<wire::SampleRecord>()) {
    if (owner_.settings().budgeted && sample->truncated == 0 && record.TailOf(*sample).empty()) {
      return profile_->AddUnwalked(*sample);
    }
    Stack stack = catalog_->StackOf(record.TailOf(*sample), sample->truncated != 0);
    const bool reaches_root = catalog_->ReachesRoot(stack);
    profile_->AddSample(*sample, std::move(stack), reaches_root, labels_.Of(*sample));
  } else if (const auto event = record.As<wire::EventRecord>()) {
    events_->Add(*event, record.TailOf(*event), labels_.Of(*event));
  } else if (const auto look = record.As<wire::LookRecord>()) {
    if (wall_) wall_->AddLook(*look, record.TailOf(*look), labels_.Of(*look));
  } else if (const auto batch = record.As<wire::BatchEndRecord>()) {
    profile_->OnBatchEnd(*batch);
    if (wall_) wall_->OnBatchEnd(batch->time_ns);
    events_->Settle(batch->time_ns);
  } else if (const auto thread = record.As<wire::ThreadNameRecord>()) {
    profile_->thread_catalog().SetRuntimeName(thread->tid, record.TailOf(*thread));
  } else if (const auto note = record.As<wire::NoteRecord>()) {
    AddAgentsNote(record.TailOf(*note).substr(0, wire::kMaxNameBytes));
  } else if (!labels_.Add(record) && !(heap_ && heap_->Add(record, labels_)) &&
             !(probe_ && probe_->Add(record, labels_))) {
    catalog_->Define(record);
  }
}

void Session::AddNote(std::string_view sentence) {
  if (process_.notes.size() > kMaxNotes || std::ranges::count(process_.notes, sentence) != 0)
    return;
  process_.notes.emplace_back(process_.notes.size() < kMaxNotes ? sentence
                                                                : "Further notes were left out.");
}

void Session::AddAgentsNote(std::string_view sentence) {
  if (process_.notes.size() < kMaxAgentsNotes) return AddNote(sentence);
  if (std::ranges::count(process_.notes, sentence) == 0) drops_.Add(Drops::kNotes);
}

void Session::PublishDrops() {
  Drops all = drops_;
  all += catalog_->drops();
  all += profile_->thread_catalog().drops();
  all += events_->drops();
  all += crash_->drops();
  if (wall_) all += wall_->drops();
  all.UpdateNote(process_.notes);
}

void Session::PublishProcess() {
  process_.cpu_ns = profile_->cpu_ns();
  if (profile_->threads().short_of_perf()) {
    AddNote(
        "Some threads were sampled by CPU timers, for want of a perf event each; raise hotwick's "
        "`ulimit -Hn`.");
  }
  if (profile_->some_left_perf()) {
    AddNote(
        "Threads that block often were moved to CPU timers, which slow them less. For their kernel "
        "frames, use --trigger perf.");
  }
  labels_.UpdateNote(process_.notes);
  PublishDrops();
  const wire::BatchEndRecord& batch = profile_->last_batch();
  if (batch.dropped_in_handler != 0) process_.dropped["agent behind"] = batch.dropped_in_handler;
  if (batch.dropped_in_ring != 0) process_.dropped["recorder behind"] = batch.dropped_in_ring;
  owner_.writer().UpdateProcess(process_index_, process_);
}

void Session::Refuse(const Error& why) {
  const Settings& settings = owner_.settings();
  const char* verb = settings.probe             ? "probe"
                     : settings.code != nullptr ? "map the code of"
                                                : "record";
  refusal_ = Fail("cannot {} process {}: {}", verb, process_.pid, why.message);
  phase_ = Phase::kEnded;
}

}  // namespace hotwick::recorder
