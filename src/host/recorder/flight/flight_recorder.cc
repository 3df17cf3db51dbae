#include "host/recorder/flight/flight_recorder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/clock.h"
#include "host/analysis/amounts.h"
#include "host/os/process.h"
#include "host/recorder/flight/limits.h"

namespace hotwick::recorder {
namespace {

using Origin = Save::Origin;

// A save waits for the samples up to its moment, but an agent may be stopped or starved.
constexpr uint64_t kLongestWaitNs = 5 * base::kNsPerSecond;
constexpr uint64_t kWaitingTickNs = 50 * base::kNsPerMs;
constexpr uint64_t kListenPeriodNs = 60 * base::kNsPerSecond;
constexpr uint32_t kAnyProcess = UINT32_MAX;

// By SaveRule::Kind.
constexpr auto kRuleTags =
    std::to_array<std::string_view>({"cpu", "heap", "rss", "gc", "pause", "exception", "call"});

// The wrappers between us and a launched process; none for any other.
std::vector<pid_t> WrappersOf(pid_t pid) {
  std::vector<pid_t> wrappers;
  while (wrappers.size() < 256) {
    const auto status = os::ReadTaskStatus(pid);
    if (!status || status->parent_id <= 0) break;
    pid = status->parent_id;
    if (pid == getpid()) return wrappers;
    wrappers.push_back(pid);
  }
  return {};
}

Status WriteOutput(OutputFile& output, const Pieces& pieces) {
  os::Fd file = output.Take();
  // It has lain there empty, for weeks perhaps, and may have been tidied away.
  if (struct stat status = {}; fstat(file.get(), &status) == 0 && status.st_nlink == 0) {
    auto again = OutputFile::Reserve(output.path());
    if (!again) return again.error();
    file = again->Take();
  }
  return WritePieces(file.get(), pieces, output.path());
}

}  // namespace

FlightRecorder::FlightRecorder(const Settings& settings, recording::Settings written,
                               recording::Writer& writer, const std::string& output)
    : plan_(*settings.keep),
      written_(std::move(written)),
      writer_(writer),
      past_(plan_, settings.probe ? &settings.probe->request : nullptr),
      saver_(plan_, output) {
  writer_.CopyTo(*this);
  saver_.PublishCounts();
}

std::vector<int> FlightRecorder::WakeFds() const {
  std::vector<int> fds{saver_.wake_fd()};
  desk_.AddWakeFds(fds);
  return fds;
}

uint64_t FlightRecorder::NextDueNs() const {
  return saver_.next() != nullptr && !saver_.busy() ? base::MonotonicNs() + kWaitingTickNs
                                                    : UINT64_MAX;
}

void FlightRecorder::Add(std::string_view block, uint64_t segment_start_ns, bool ends_segment) {
  // A full segment ends at a sample's time, which is the target's word.
  past_.AddBlock(block, std::min(segment_start_ns, base::UnixNs()), ends_segment);
}

bool FlightRecorder::WantsNewSegment(uint64_t now_ns) const {
  return ends_segment_ || past_.WantsNewSegment(now_ns);
}

void FlightRecorder::OnProcess(uint32_t index, const recording::Process& process) {
  past_.SetProcess(index, process);
  crash_ns_ = 0;
  if (!running_.contains(index)) {
    const auto pid = static_cast<pid_t>(process.pid);
    const auto limit_of = [pid, process](SaveRule::Kind kind) -> uint64_t {
      if (kind == SaveRule::Kind::kRss) return FindMemoryLimit(pid).bytes;
      return process.runtime == "coreclr" ? FindDotnetHeapLimit(pid, process.command) : 0;
    };
    running_.emplace(index, Running{pid, {plan_.rules, limit_of}});
    listen_due_ns_ = 0;
  }
  SaveIfMet(index, running_.at(index).watch.OnCpu(process.cpu_ns, base::MonotonicNs()));
}

void FlightRecorder::OnEvent(uint32_t process, const recording::TimedEvent& event,
                             const recording::EventTexts& texts) {
  const auto running = running_.find(process);
  if (running == running_.end()) past_.SetEnded(process, base::UnixNs());
  if (event.kind == recording::EventKind::kCrash) {
    crash_ns_ = event.time_ns;
    saver_.Want(MakeSave(Origin::kCrash, kCrashTag, process, "crash", std::string(texts[0])));
  } else if (event.kind == recording::EventKind::kOutOfMemory) {
    saver_.Want(
        MakeSave(Origin::kOutOfMemory, kOutOfMemoryTag, process, "out of memory",
                 fmt::format("the process ran out of {}", texts[0].empty() ? "memory" : texts[0])));
  } else if (running != running_.end()) {
    SaveIfMet(process, running->second.watch.OnEvent(event, texts, base::MonotonicNs()));
  }
}

void FlightRecorder::OnSweep(uint32_t process, uint32_t collections) {
  past_.SetCollections(process, collections);
}

Save FlightRecorder::MakeSave(Origin origin, std::string_view tag, uint32_t process,
                              std::string name, std::string message) {
  return {.origin = origin,
          .tag = tag,
          .why = {.process = process,
                  .time_ns = base::UnixNs(),
                  .texts = {std::move(name), std::move(message)}},
          .wanted_ns = base::MonotonicNs()};
}

void FlightRecorder::SaveIfMet(uint32_t process, const std::optional<RuleWatch::Met>& met) {
  if (!met) return;
  saver_.Want(MakeSave(Origin::kRule, kRuleTags.at(static_cast<size_t>(met->rule->kind)), process,
                       met->rule->text, met->how));
}

void FlightRecorder::Observe(Session& session) {
  if (!session.was_sampled()) return;
  const uint32_t process = session.process_index();
  if (const probe::Progress* progress = session.probe_progress())
    past_.SetProbe(process, *progress);
  if (session.TakeSaveRequest()) {
    saver_.Want(
        MakeSave(Origin::kSignal, "sigquit", process, "SIGQUIT", "the JVM was asked for a dump"));
  }
  if (!session.ended()) return;
  past_.SetEnded(process, base::UnixNs());
  running_.erase(process);
  listen_due_ns_ = 0;
}

void FlightRecorder::Listen() {
  listen_due_ns_ = base::MonotonicNs() + kListenPeriodNs;
  std::set<pid_t> pids;
  for (const auto& [index, running] : running_) {
    pids.insert(running.pid);
    for (const pid_t wrapper : WrappersOf(running.pid)) pids.insert(wrapper);
  }
  const Status listening = desk_.ListenFor(pids);
  if (!listening && !told_of_deafness_) {
    plan_.tell("`hotwick save` cannot reach this recorder: " + listening.error().message);
  }
  told_of_deafness_ = !listening;
}

void FlightRecorder::BeginIfReady(const Save& save, std::list<Session>& sessions) {
  uint64_t handed_ns = save.why.time_ns;
  for (Session& session : sessions) handed_ns = std::min(handed_ns, session.CatchUp());
  const uint64_t behind_ns =
      save.why.time_ns - std::max(handed_ns, std::min(written_.start_ns, save.why.time_ns));
  if (behind_ns != 0 && base::MonotonicNs() < save.wanted_ns + kLongestWaitNs) return;
  saver_.Begin(MakeFile(save.why, base::UnixNs(), behind_ns));
}

void FlightRecorder::Attend(std::list<Session>& sessions) {
  if (base::MonotonicNs() >= listen_due_ns_) Listen();
  for (Asker& asker : desk_.TakeAskers()) {
    Save save = MakeSave(Origin::kAsker, kAskedTag, kAnyProcess, "hotwick save", "a user asked");
    save.asker = std::move(asker);
    saver_.Want(std::move(save));
  }
  saver_.Attend(false, base::MonotonicNs());
  if (saver_.next() != nullptr && !saver_.busy()) BeginIfReady(*saver_.next(), sessions);
  // A save that waits is to have the span before its own moment.
  past_.ForgetOld(saver_.next() != nullptr ? saver_.next()->why.time_ns : base::UnixNs());
}

Result<Pieces> FlightRecorder::MakeFile(const recording::Excerpt::Event& why, uint64_t end_ns,
                                        uint64_t behind_ns) {
  ends_segment_ = true;
  const Status flushed = writer_.Flush(end_ns);
  ends_segment_ = false;
  if (!flushed) return flushed.error();
  recording::Excerpt::Event event = why;
  // A crash stays the last event of its file.
  if (crash_ns_ != 0) event.time_ns = std::min(event.time_ns, crash_ns_ - 1);
  event.time_ns = std::min(event.time_ns, end_ns);
  past_.ForgetOld(event.time_ns);
  std::vector<std::string> notes;
  if (behind_ns != 0) {
    notes.push_back(fmt::format(
        "The process was stopped or its agent was behind, so samples and events are missing from "
        "the last {} before this save.",
        analysis::Time(behind_ns)));
  }
  if (const std::string missed = saver_.counts().DescribeMissed(); !missed.empty()) {
    notes.push_back("Saves that were not made before this one: " + missed + ".");
  }
  return past_.MakeFile(written_, end_ns, std::move(event), notes);
}

Status FlightRecorder::Finish(uint64_t end_ns, OutputFile& output) {
  for (saver_.Attend(true, 0); saver_.next() != nullptr; saver_.Attend(true, 0)) {
    saver_.Begin(MakeFile(saver_.next()->why, end_ns));
  }
  saver_.PublishCounts();
  if (Status verdict = plan_.judge(); !verdict) return verdict;
  const auto file = MakeFile({.process = kAnyProcess, .time_ns = end_ns, .texts = {"end"}}, end_ns);
  return file ? WriteOutput(output, *file) : file.error();
}

}  // namespace hotwick::recorder
