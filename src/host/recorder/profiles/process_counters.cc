#include "host/recorder/profiles/process_counters.h"

#include <unistd.h>

#include "base/clock.h"
#include "host/os/machine.h"
#include "host/os/stat_fields.h"
#include "host/recorder/cgroups.h"

namespace hotwick::recorder {
namespace {

struct Size {
  uint64_t threads = 0;
  uint64_t resident_bytes = 0;
};

// None once the process has given up its memory.
std::optional<Size> ReadSize(pid_t pid) {
  const os::StatFields stat(os::TextOf(fmt::format("/proc/{}/stat", pid)));
  const uint64_t pages = stat[os::StatFields::kResidentPages];
  if (pages == 0) return std::nullopt;
  return Size{stat[os::StatFields::kThreads], pages * static_cast<uint64_t>(sysconf(_SC_PAGESIZE))};
}

}  // namespace

std::optional<Throttling> Throttling::Find(pid_t pid, const std::string& root) {
  for (const auto& [version_2, folders] : ReachCgroups(pid, "cpu", root)) {
    for (const std::string& folder : folders) {
      // Without a limit these read "max" and "-1".
      if (!ReadNumber(folder + (version_2 ? "/cpu.max" : "/cpu.cfs_quota_us"))) continue;
      Throttling found;
      found.file_ = folder + "/cpu.stat";
      found.version_2_ = version_2;
      found.start_ns_ = found.ReadNs().value_or(0);
      return found;
    }
  }
  return std::nullopt;
}

std::optional<uint64_t> Throttling::ReadNs() const {
  const auto number = ReadNumber(file_, version_2_ ? "throttled_usec " : "throttled_time ");
  if (!number) return std::nullopt;
  return std::max(*number * (version_2_ ? 1000 : 1), start_ns_) - start_ns_;
}

ProcessCounters::ProcessCounters(recording::Writer& writer, uint32_t thread, pid_t pid, Scope scope)
    : writer_(writer),
      thread_(thread),
      pid_(pid),
      scope_(scope),
      throttling_(Throttling::Find(pid)) {
  if (clockid_t clock{}; clock_getcpuclockid(pid, &clock) == 0) cpu_clock_ = clock;
  Read();
}

void ProcessCounters::ReadIfDue() {
  if (base::MonotonicNs() >= due_ns_) Read();
}

void ProcessCounters::Read() {
  due_ns_ = base::MonotonicNs() + 250 * base::kNsPerMs;
  const uint64_t time_ns = base::UnixNs();
  const auto write = [&](std::string_view name, uint64_t value) {
    writer_.AddEvent({.kind = recording::EventKind::kCounter,
                      .time_ns = time_ns,
                      .thread = thread_,
                      .numbers = {value, wire::kNotKnown, wire::kNotKnown}},
                     {name});
  };
  if (const auto held_ns = throttling_ ? throttling_->ReadNs() : std::nullopt) {
    write("throttled_ns", *held_ns);
  }
  const std::optional<Size> size = scope_ == Scope::kAll ? ReadSize(pid_) : std::nullopt;
  if (!size) return;
  if (const uint64_t cpu_ns = cpu_clock_ ? base::ClockNs(*cpu_clock_) : 0; cpu_ns != 0) {
    start_cpu_ns_ = std::min(start_cpu_ns_.value_or(cpu_ns), cpu_ns);
    write("cpu_ns", cpu_ns - *start_cpu_ns_);
  }
  write("rss_bytes", size->resident_bytes);
  write("threads", size->threads);
}

}  // namespace hotwick::recorder
