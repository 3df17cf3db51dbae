#include "host/recorder/crashes/verdict.h"

#include <fmt/core.h>

#include <csignal>

namespace hotwick::recorder {
namespace {

// .NET ends by these signals themselves, once its handlers have run.
bool AsksToEnd(int signal) { return signal == SIGINT || signal == SIGTERM || signal == SIGHUP; }

std::string_view AboutOomKiller(const Evidence& evidence) {
  return evidence.met_oom_killer.has_value()
             ? "Its cgroup counted no OOM kill."
             : "No cgroup tells whether the kernel's OOM killer is the cause; its log would.";
}

}  // namespace

std::optional<Verdict> Judge(const Evidence& evidence) {
  const std::optional<ExitStatus>& status = evidence.status;
  if (status && (status->signal == 0 || AsksToEnd(status->signal))) return std::nullopt;
  if (status && status->signal != SIGKILL) {
    const std::string name = SignalName(status->signal);
    return Verdict{name, "signal",
                   fmt::format("Its exit status shows {}. The agent did not see that signal, so "
                               "there is no stack.",
                               name)};
  }
  if (evidence.met_oom_killer == true) {
    return Verdict{"OOM killer", "oom_kill",
                   fmt::format("Its cgroup counted an OOM kill as it died{}.",
                               status ? ", and its exit status shows SIGKILL"
                                      : "; its exit status could not be read")};
  }
  if (status) {
    return Verdict{"SIGKILL", "killed",
                   fmt::format("Its exit status shows SIGKILL. {}", AboutOomKiller(evidence))};
  }
  if (evidence.end_was_asked) return std::nullopt;
  return Verdict{"ended without notice", "no_notice",
                 fmt::format("The agent said nothing, and the exit status could not be read. {}",
                             AboutOomKiller(evidence))};
}

}  // namespace hotwick::recorder
