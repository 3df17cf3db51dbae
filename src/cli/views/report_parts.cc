#include "cli/views/report_parts.h"

#include <array>
#include <cmath>
#include <map>

#include "cli/units.h"
#include "host/os/paths.h"
#include "host/os/text.h"
#include "host/recording/process_labels.h"
#include "host/recording/untimed.h"

namespace hotwick::cli {
namespace {

using recording::Process;

// Long paths keep only their last part.
std::string FitCommand(const Process& process, size_t columns) {
  if (process.command.empty()) return {};
  const std::string& path = process.command[0];
  const std::string program = os::TerminalSafe(os::FileName(path));
  std::string arguments;
  for (const std::string& word : std::span(process.command).subspan(1)) {
    const bool long_path = word.size() > columns / 3 && word.starts_with('/');
    arguments.append(" ").append(long_path ? "…" + word.substr(word.rfind('/')) : word);
  }
  return os::KeepStart(program + os::TerminalSafe(arguments), columns);
}

}  // namespace

std::string Count(uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string Percent(uint64_t part, uint64_t whole) {
  const auto total = static_cast<double>(std::max<uint64_t>(whole, 1));
  return fmt::format("{:.1f}%", 100 * static_cast<double>(part) / total);
}

std::string Plot(const std::vector<uint64_t>& values) {
  constexpr auto kBars = std::to_array<std::string_view>({"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"});
  const auto highest = static_cast<double>(std::max<uint64_t>(std::ranges::max(values), 1));
  std::string bars;
  for (const uint64_t value : values) {
    bars += kBars.at(std::lround(static_cast<double>(value) / highest * (kBars.size() - 1)));
  }
  return bars;
}

std::string During(uint64_t length_ns) { return length_ns == 0 ? "" : " in " + Time(length_ns); }

std::string DescribeProcess(const Process& process, size_t columns) {
  const std::string runtime = process.runtime == "hotspot"   ? "HotSpot"
                              : process.runtime == "coreclr" ? ".NET"
                                                             : process.runtime;
  std::string how = process.attached ? "attached" : "launched";
  if (!process.trigger.empty()) how += ", " + process.trigger;
  if (process.trigger == recording::kImportedTrigger) how = process.trigger;
  if (const auto service = recording::LabelOf(process.labels, recording::kServiceLabel);
      !service.empty()) {
    how = fmt::format("service {}", os::KeepStart(os::TerminalSafe(service), columns / 3));
  }
  const std::string text = os::TerminalSafe(fmt::format("{}{}{}, {}: ", runtime,
                                                        process.runtime_version.empty() ? "" : " ",
                                                        process.runtime_version, how));
  return text + FitCommand(process, columns - std::min(columns, os::Columns(text)));
}

void ShowProcess(const Process& process, Screen& screen) {
  // An imported file need not name one.
  const std::string pid = process.pid == 0 ? "" : fmt::format("Process {}, ", process.pid);
  screen.Line(pid + DescribeProcess(process, Screen::kColumns - pid.size()));
}

void ShowProcesses(const recording::Recording& recording, Screen& screen) {
  constexpr size_t kProcessRows = 4;
  const std::vector<Process>& processes = recording.processes;
  for (const auto& process : First(processes, kProcessRows)) ShowProcess(process, screen);
  if (processes.size() <= kProcessRows) return;
  screen.Line(fmt::format("({} more)", processes.size() - kProcessRows));
}

void ShowNotes(const recording::Recording& recording, Screen& screen) {
  std::vector<std::string_view> notes;
  std::map<std::string_view, std::vector<uint32_t>> pids;
  for (const Process& process : recording.processes) {
    for (const std::string& note : process.notes) {
      if (pids[note].empty()) notes.emplace_back(note);
      pids[note].push_back(process.pid);
    }
  }
  for (const std::string_view note : notes) {
    std::string owners;
    for (const uint32_t pid : pids[note]) {
      owners += fmt::format("{}{}", owners.empty() ? " (pid " : ", ", pid);
    }
    const bool of_all = pids[note].size() == recording.processes.size();
    screen.Note(std::string(note) + (of_all ? "" : owners + ")"));
  }
  if (recording.integrity != recording::Integrity::kComplete) {
    screen.Warning("Partial", recording.problem + ".");
  }
}

}  // namespace hotwick::cli
