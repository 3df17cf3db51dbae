#include "host/daemon/finder.h"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "base/clock.h"
#include "host/attach/target_text.h"
#include "host/daemon/labels.h"
#include "host/os/machine.h"
#include "host/os/stat_fields.h"
#include "host/recording/process_labels.h"
#include "wire/give_way.h"

namespace hotwick::daemon {
namespace {

using base::kNsPerSecond;
constexpr uint64_t kGivenOut = UINT64_MAX;

struct Stat {
  uint64_t threads = 0;
  uint64_t started_ticks = 0;  // Since the boot.

  uint64_t AgeNs() const {
    const uint64_t now_ns = base::ClockNs(CLOCK_BOOTTIME);
    return now_ns - std::min(now_ns, started_ticks * (kNsPerSecond / sysconf(_SC_CLK_TCK)));
  }
};

std::optional<Stat> ReadStat(pid_t pid) {
  using os::StatFields;
  const StatFields fields(os::TextOf(fmt::format("/proc/{}/stat", pid)));
  if (!fields.has(StatFields::kStartTicks)) return std::nullopt;
  return Stat{fields[StatFields::kThreads], fields[StatFields::kStartTicks]};
}

}  // namespace

std::string Match::Describe() const {
  return fmt::format("process {} ({})", target.pid,
                     recording::LabelOf(labels, recording::kServiceLabel));
}

void Finder::Known::Pause(uint64_t now_ns, uint64_t shortest_ns, uint64_t longest_ns) {
  pause_ns = std::clamp(2 * pause_ns, shortest_ns, longest_ns);
  due_ns = now_ns + pause_ns;
}

Finder::Finder(const Config& config, Tell tell)
    : config_(config),
      tell_(std::move(tell)),
      host_labels_(HostLabels(os::HostName(), os::OwnEnvironment(), config.labels)) {}

std::vector<Match> Finder::Scan(uint64_t now_ns) {
  std::vector<pid_t> pids = os::ListProcesses();
  std::ranges::sort(pids);
  std::erase_if(known_, [&](const auto& entry) {
    return entry.second.due_ns != kGivenOut && !std::ranges::binary_search(pids, entry.first);
  });
  std::vector<Match> matches;
  for (const pid_t pid : pids) {
    Known& known = known_[pid];
    if (now_ns < known.due_ns) continue;
    if (auto match = Look(pid, known, now_ns)) matches.push_back(std::move(*match));
  }
  return matches;
}

std::optional<Match> Finder::Look(pid_t pid, Known& known, uint64_t now_ns) {
  const std::optional<Stat> stat = ReadStat(pid);
  // Every runtime has threads. What has none may yet become one, by exec.
  const bool has_threads = stat && stat->threads > 1;
  if (stat && (stat->started_ticks != known.started_ticks || has_threads != known.has_threads)) {
    known = {.started_ticks = stat->started_ticks, .has_threads = has_threads};
  }
  if (stat && stat->AgeNs() < static_cast<uint64_t>(config_.min_age.count())) return std::nullopt;
  std::optional<Match> match = has_threads ? ApplyRules(pid, known) : std::nullopt;
  if (match) {
    known.due_ns = kGivenOut;
  } else {
    known.Pause(now_ns, kNsPerSecond / 2, (has_threads ? 120 : 30) * kNsPerSecond);
  }
  return match;
}

std::optional<Match> Finder::ApplyRules(pid_t pid, Known& known) {
  std::optional<Candidate> candidate = Candidate::Read(pid);
  if (!candidate) return std::nullopt;
  const auto is_met = [&](const Rule& rule) { return candidate->Meets(rule); };
  // Its mappings, which tell the runtime, cost the most to read.
  const auto may_want = [&](const Rule& rule) {
    return is_met(rule) && (!rule.ignore || rule.runtime.empty());
  };
  auto rule = std::ranges::find_if(config_.rules, may_want);
  if (rule == config_.rules.end() || rule->ignore) return std::nullopt;
  Result<attach::Target> target = attach::InspectTarget(pid);
  if (!target) {
    const int number = target.error().error_number;
    const bool was_meant = !rule->command.empty() ||
                           attach::MatchesCommand("java", candidate->command) ||
                           attach::MatchesCommand("dotnet", candidate->command);
    if (number == ENOTSUP || (number == EACCES && was_meant))
      SetProblem(known, target.error().message);
    return std::nullopt;
  }
  candidate->runtime = target->runtime;
  rule = std::ranges::find_if(config_.rules, is_met);
  if (rule == config_.rules.end() || rule->ignore) return std::nullopt;
  // The id may have gone to another process meanwhile.
  const std::optional<Stat> stat = ReadStat(pid);
  if (!stat || stat->started_ticks != known.started_ticks || target->command != candidate->command)
    return std::nullopt;
  recording::LabelSet labels =
      LabelsOf(*candidate, attach::ProgramName(*target), host_labels_, *rule);
  return Match{std::move(*target), &*rule, std::move(labels)};
}

void Finder::SetProblem(Known& known, const std::string& problem) {
  if (std::exchange(known.problem, problem) != problem && !problem.empty()) tell_(problem);
}

void Finder::GiveBack(const Match& match, const std::string& problem, uint64_t recorded_ns,
                      uint64_t now_ns) {
  Known& known = known_[match.target.pid];
  SetProblem(known, problem.empty()
                        ? ""
                        : fmt::format("{} is not recorded: {}", match.Describe(), problem));
  if (recorded_ns > 60 * kNsPerSecond) known.pause_ns = 0;
  // Another hotwick will end, and each try costs the process little.
  const bool is_brief = problem.empty() || problem.find(wire::kBusyRefusal) != std::string::npos;
  known.Pause(now_ns, 2 * kNsPerSecond, (is_brief ? 30 : 600) * kNsPerSecond);
}

size_t Finder::failing() const {
  return std::ranges::count_if(known_, [](const auto& entry) {
    return !entry.second.problem.empty() && entry.second.due_ns != kGivenOut;
  });
}

}  // namespace hotwick::daemon
