#include "cli/doctor/kernel_checks.h"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "host/os/file.h"
#include "host/recorder/triggers/kernel_sampler.h"
#include "host/recorder/triggers/perf_event.h"

namespace hotwick::cli::doctor {
namespace {

using enum Check::State;

constexpr int kMostParanoia = 2;

bool HasSeccompFilter(pid_t pid) {
  const auto status = os::ReadFile(fmt::format("/proc/{}/status", pid));
  return status && status->find("\nSeccomp:\t2") != std::string::npos;
}

std::optional<int> ReadParanoia() {
  int level = 0;
  if (std::ifstream("/proc/sys/kernel/perf_event_paranoid") >> level) return level;
  return std::nullopt;
}

// Hidden addresses read as zeros, and so do those of the per-CPU symbols that come first.
bool ShowsKernelAddresses() {
  std::ifstream listing("/proc/kallsyms");
  for (std::string line; std::getline(listing, line);) {
    if (line.find(" T ") != std::string::npos) return line.front() != '0';
  }
  return false;
}

}  // namespace

Check ExplainPerf(const PerfRefusal& refusal) {
  const auto limited = [](std::string_view cause, std::string command = {}) -> Check {
    return {"perf", kLimited,
            fmt::format("CPU timers will take the samples, at most one in each kernel tick, as {}",
                        cause),
            std::move(command)};
  };
  const int number = refusal.error_number;
  if (number == EAGAIN) return limited("the process may queue too few signals (`ulimit -i`)");
  if (number == EINVAL) return limited(".NET needs Linux 5.13 for perf");
  // The kernel's own refusal is EACCES. A filter's is whatever it chooses.
  if (number == EACCES && refusal.paranoia > kMostParanoia) {
    return limited(fmt::format("kernel.perf_event_paranoid is {}", *refusal.paranoia),
                   fmt::format("sudo sysctl kernel.perf_event_paranoid={}", kMostParanoia));
  }
  if (!refusal.paranoia) return limited("this kernel has no perf events");
  if (refusal.has_filter) {
    return limited(
        "hotwick's seccomp filter forbids perf_event_open; run it outside the container, or give "
        "that CAP_PERFMON");
  }
  return limited(fmt::format("perf_event_open fails ({}); it may take CAP_PERFMON",
                             std::generic_category().message(number)));
}

Check CheckTrigger(pid_t pid, attach::RuntimeKind runtime) {
  const Status usable =
      recorder::CheckPerf(pid, runtime == attach::RuntimeKind::kHotSpot ? SIGURG : SIGRTMIN);
  if (usable) return {"perf", kOk, "perf events will take the samples"};
  return ExplainPerf({.error_number = usable.error().error_number,
                      .paranoia = ReadParanoia(),
                      .has_filter = HasSeccompFilter(getpid())});
}

Check CheckKernelFrames(pid_t pid) {
  constexpr uint64_t kNever = uint64_t{1} << 60;
  if (recorder::KernelSampler::Open(pid, kNever) && ShowsKernelAddresses()) {
    return {"kernel", kOk, "stacks will have the kernel's frames"};
  }
  const std::string lack = "stacks will lack the kernel's frames";
  if (!recorder::CheckPerf(pid, SIGURG)) return {"kernel", kLimited, lack + ", which need perf"};
  return {"kernel", kLimited,
          lack + (geteuid() == 0 ? "; they need CAP_PERFMON and CAP_SYSLOG, or these settings"
                                 : "; run hotwick as root, or show the kernel to every user"),
          "sudo sysctl kernel.perf_event_paranoid=1 kernel.kptr_restrict=0"};
}

Check CheckSeccomp(const attach::Target& target) {
  if (!HasSeccompFilter(target.pid)) return {"seccomp", kOk, "the process has no filter"};
  // The file becomes root's when a process is no longer dumpable.
  struct stat memory = {};
  if (stat(fmt::format("/proc/{}/mem", target.pid).c_str(), &memory) == 0 &&
      memory.st_uid != target.status.uid) {
    return {"seccomp", kBroken,
            "stacks will be broken, since the process has a filter and may not open its own "
            "/proc/self/mem; have it call prctl(PR_SET_DUMPABLE, 1)"};
  }
  return {
      "seccomp", kLimited,
      "the process has a filter, whose rules hotwick cannot see; the agent will avoid "
      "process_vm_readv, but if the filter kills for unlisted calls, try a test instance first"};
}

}  // namespace hotwick::cli::doctor
