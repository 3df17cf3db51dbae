#include "host/recorder/crashes/deaths.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "base/clock.h"
#include "host/os/text.h"
#include "host/recorder/crashes/verdict.h"

namespace hotwick::recorder {
namespace {

using Stage = ExitWatch::Stage;

// A core dump can take minutes, and the event should not wait for it.
constexpr uint64_t kPatienceNs = 5 * base::kNsPerSecond;
// A pidfd tells of the end, but not of an exec, and old kernels have none.
constexpr uint64_t kLookPeriodNs = 10 * base::kNsPerMs;

std::string SpellMemory(const MemoryWatch& memory) {
  std::string members = R"("memory":[)";
  for (const MemoryReading& reading : memory.curve().readings()) {
    members += fmt::format(R"({}{{"time_ns":{},"rss_bytes":{})", members.back() == '[' ? "" : ",",
                           reading.time_ns, reading.rss_bytes);
    if (reading.cgroup_bytes)
      members += fmt::format(R"(,"cgroup_bytes":{})", *reading.cgroup_bytes);
    members += '}';
  }
  members += ']';
  if (const auto limit = memory.limit_bytes()) {
    members += fmt::format(R"(,"memory_limit_bytes":{})", *limit);
  }
  return members;
}

Crash CrashOf(const Verdict& verdict, const std::optional<ExitStatus>& status) {
  Crash crash{.name = verdict.name};
  std::string signal_name;
  if (status || verdict.cause == "oom_kill") {
    const int signal = status ? status->signal : SIGKILL;
    crash.signal = signal;
    signal_name = fmt::format(R"(,"signal_name":"{}")", SignalName(signal));
  }
  crash.details = fmt::format(R"({{"cause":"{}"{},"evidence":{}}})", verdict.cause, signal_name,
                              os::JsonString(verdict.evidence));
  return crash;
}

}  // namespace

void Deaths::Watch(recording::Writer& writer, uint32_t process, pid_t pid, uint64_t now_ns) {
  watched_.emplace(process, Watched{writer, ExitWatch(pid), MemoryWatch(pid, now_ns, root_)});
}

void Deaths::Report(uint32_t process, Crash crash) {
  const auto found = watched_.find(process);
  if (found == watched_.end()) return;
  Watched& watched = found->second;
  const uint64_t now_ns = base::MonotonicNs();
  if (watched.exit.Read().stage == Stage::kAlive) watched.memory.Read(now_ns);
  watched.told = std::move(crash);
  watched.give_up_ns = std::min(watched.give_up_ns, now_ns + kPatienceNs);
}

void Deaths::OnSessionEnd(uint32_t process, bool orderly, uint64_t now_ns) {
  const auto found = watched_.find(process);
  if (found == watched_.end()) return;
  Watched& watched = found->second;
  watched.ended_ns = base::UnixNs();
  watched.give_up_ns = std::min(watched.give_up_ns, now_ns + kPatienceNs);
  watched.met_oom_killer = watched.memory.MetOomKiller();
  if ((orderly && !watched.told) || Attend(process, watched, now_ns)) watched_.erase(found);
}

void Deaths::Tick(uint64_t now_ns) {
  for (auto entry = watched_.begin(); entry != watched_.end();) {
    entry = Attend(entry->first, entry->second, now_ns) ? watched_.erase(entry) : std::next(entry);
  }
}

bool Deaths::Attend(uint32_t process, Watched& watched, uint64_t now_ns) const {
  const bool is_late = now_ns >= watched.give_up_ns;
  if (watched.ended_ns == 0 && !is_late) {
    if (!watched.memory.is_due(now_ns)) return false;
    if (watched.exit.Read().stage == Stage::kAlive) {
      watched.memory.Read(now_ns);
    } else {
      watched.memory.Skip(now_ns);
    }
    return false;
  }
  const auto [stage, seen] = watched.exit.Read();
  if (seen) watched.status = seen;
  const std::optional<ExitStatus> status = stage == Stage::kEnded ? watched.status : std::nullopt;
  // It has run exec, or has closed the agent's socket, or is stopped.
  if (stage == Stage::kAlive && !watched.told) return true;
  if (stage != Stage::kEnded && !is_late) return false;
  if (watched.told) {
    Write(watched, std::move(*watched.told), status);
    return true;
  }
  // Its main thread alone may have left.
  if (stage != Stage::kEnded && watched.met_oom_killer != true) return true;
  if (const auto verdict = Judge({status, watched.met_oom_killer, end_was_asked_})) {
    Crash crash = CrashOf(*verdict, status);
    crash.thread = watched.writer.AddThread({process, 0, "[no thread]"});
    Write(watched, std::move(crash), status);
  }
  return true;
}

void Deaths::Write(const Watched& watched, Crash crash, const std::optional<ExitStatus>& status) {
  std::string& details = crash.details;
  details = details.size() > 2 ? details.substr(0, details.size() - 1) + ',' : "{";
  if (crash.time_ns != 0) details += fmt::format(R"("fault_ns":{},)", crash.time_ns);
  if (status && status->signal != 0) {
    details += fmt::format(R"("ended_by":"{}","core_dumped":{},)", SignalName(status->signal),
                           status->core_dumped);
  }
  details += SpellMemory(watched.memory) + '}';
  // Nothing of the process is later than the end of its session.
  const uint64_t ended_ns = watched.ended_ns != 0 ? watched.ended_ns : base::UnixNs();
  const uint64_t exit_code = status ? static_cast<uint64_t>(status->code) : wire::kNotKnown;
  watched.writer.AddEvent({.kind = recording::EventKind::kCrash,
                           .time_ns = ended_ns,
                           .thread = crash.thread,
                           .numbers = {crash.signal, exit_code, wire::kNotKnown}},
                          {crash.name, crash.message, details}, crash.stack);
}

uint64_t Deaths::next_due_ns() const {
  uint64_t due_ns = pending() != 0 ? base::MonotonicNs() + kLookPeriodNs : UINT64_MAX;
  for (const auto& [process, watched] : watched_) {
    if (watched.ended_ns == 0) due_ns = std::min(due_ns, watched.memory.next_due_ns());
  }
  return due_ns;
}

std::vector<int> Deaths::fds() const {
  std::vector<int> fds;
  for (const auto& [process, watched] : watched_) {
    if (watched.ended_ns != 0) fds.push_back(watched.exit.fd());
  }
  return fds;
}

size_t Deaths::pending() const {
  return std::ranges::count_if(watched_,
                               [](const auto& entry) { return entry.second.ended_ns != 0; });
}

}  // namespace hotwick::recorder
