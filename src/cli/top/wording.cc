#include "cli/top/wording.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/views/json_parts.h"
#include "cli/views/report_parts.h"
#include "host/analysis/amounts.h"
#include "host/analysis/short_names.h"
#include "host/os/text.h"

namespace hotwick::cli::top {
namespace {

using analysis::FormatNumber;
using analysis::FormatSize;
using analysis::Many;

// With fewer columns, names need all the room.
constexpr size_t kWide = 60;

bool CountsIntervals(Event event) { return event == Event::kCpu || event == Event::kWall; }

std::string Amount(const Summary& summary, uint64_t weight) {
  if (summary.event == Event::kAlloc) return FormatSize(weight);
  if (summary.event == Event::kExceptions) return FormatNumber(weight);
  return Time(weight * (CountsIntervals(summary.event) ? summary.interval_ns : 1));
}

double PerSecond(const Summary& summary, uint64_t amount) {
  const uint64_t length_ns = std::max<uint64_t>(summary.range.length_ns(), 1);
  return static_cast<double>(amount) * 1e9 / static_cast<double>(length_ns);
}

std::string DescribeTotal(const Summary& summary) {
  const std::string amount = Amount(summary, summary.total);
  const double rate = PerSecond(summary, summary.total);
  switch (summary.event) {
    case Event::kCpu:
      return fmt::format("{:.2f} cores, {} at {}",
                         rate * static_cast<double>(summary.interval_ns) / 1e9,
                         Many(summary.total, "sample", "samples"), Time(summary.interval_ns));
    case Event::kAlloc:
      return fmt::format("{}/s, {} allocated", FormatSize(static_cast<uint64_t>(rate)), amount);
    case Event::kExceptions:
      return fmt::format("{:.1f}/s, {} thrown", rate, amount);
    case Event::kWall:
      if (summary.idle == 0) return amount + " of wall time";
      return fmt::format("{} of wall time, {} idle left out", amount,
                         Amount(summary, summary.idle));
    default:
      return amount + " waited";
  }
}

std::string PidColumn(const Summary& summary, std::string_view pid) {
  return summary.processes.size() > 1 ? fmt::format("{:>7}  ", pid) : "";
}

size_t Left(size_t columns, std::string_view used) {
  return std::max(columns, os::Columns(used) + 1) - os::Columns(used);
}

std::string ThreadColumns(const std::string& start, std::string_view name, std::string_view hottest,
                          size_t columns) {
  const size_t room = Left(columns, start);
  if (columns < kWide) return start + os::KeepStart(os::TerminalSafe(name), room);
  const size_t width = std::clamp<size_t>(room * 2 / 5, 1, 40);
  const std::string fitted = os::KeepStart(os::TerminalSafe(name), width);
  const std::string line = start + fitted + std::string(Left(width + 2, fitted), ' ');
  return line + analysis::FitName({hottest}, Left(columns, line));
}

}  // namespace

std::string DescribeProcesses(const Summary& summary, size_t columns) {
  if (summary.processes.empty()) return "No process is being recorded";
  if (summary.processes.size() == 1) {
    const std::string pid = fmt::format("Process {}, ", summary.processes.front().pid);
    return pid + DescribeProcess(summary.processes.front(), Left(columns, pid));
  }
  return fmt::format(
      "{} processes: {}", summary.processes.size(),
      Join(summary.processes, [](const auto& process) { return std::to_string(process.pid); }));
}

std::string DescribeWindow(const Summary& summary) {
  return fmt::format("{}, last {:.1f}s: {}, {}", NameOf(summary.event),
                     static_cast<double>(summary.range.length_ns()) / 1e9, DescribeTotal(summary),
                     Many(summary.threads.size(), "thread", "threads"));
}

std::string DescribeLost(const Summary& summary) {
  const bool waited = summary.event == Event::kLocks || summary.event == Event::kLockHolders;
  const auto spell = summary.event == Event::kAlloc ? FormatSize : waited ? Time : nullptr;
  return os::TerminalSafe(analysis::DescribeLosses(summary.losses, spell));
}

std::string DescribeShortage(const Summary& summary) {
  if (!summary.too_few_samples) return "";
  if (summary.draws == 0) return "no samples in this window.";
  return fmt::format("only {} taken: too few to compare shares.",
                     Many(summary.draws, "sample", "samples"));
}

std::string MethodHeading(const Summary& summary, const Query& query) {
  const bool typed = summary.event == Event::kAlloc || summary.event == Event::kExceptions;
  std::string what = query.own_code ? "Methods, up to own code"
                     : typed        ? "Types and methods"
                                    : "Methods";
  if (!query.callees.empty()) {
    // The latest are the ones to keep in sight.
    what = query.callees.size() > 3 ? "Callers of … < " : "Callers of ";
    for (size_t i = std::max<size_t>(query.callees.size(), 3) - 3; i < query.callees.size(); ++i) {
      const Row& callee = query.callees[i];
      what += analysis::FitName({callee.name, callee.kind}, query.callees.size() == 1 ? 60 : 28);
      if (i + 1 < query.callees.size()) what += " < ";
    }
  }
  if (query.thread) what += " in thread " + os::TerminalSafe(query.thread->name);
  return "  Self   Total  " + PidColumn(summary, "Pid") + what;
}

std::string MethodLine(const Summary& summary, const Row& method, size_t columns) {
  const std::string start = fmt::format("{:>6}  {:>6}  {}", Percent(method.self, summary.total),
                                        Percent(method.total, summary.total),
                                        PidColumn(summary, std::to_string(method.pid)));
  return start + analysis::FitName({method.name, method.kind}, Left(columns, start));
}

std::string ThreadHeading(const Summary& summary, size_t columns, std::string_view remark) {
  const std::string_view amount = summary.event == Event::kAlloc        ? "Bytes"
                                  : summary.event == Event::kExceptions ? "Count"
                                                                        : "Time";
  const std::string middle = columns < kWide ? "" : fmt::format("{:>7}  {:>7}  ", amount, "Tid");
  return ThreadColumns(" Share " + middle + PidColumn(summary, "Pid"),
                       fmt::format("Threads{}", remark), "Mostly in", columns);
}

std::string ThreadLine(const Summary& summary, const Row& thread, size_t columns) {
  std::string start = fmt::format("{:>6} ", Percent(thread.total, summary.threads_total));
  if (columns >= kWide) {
    start += fmt::format("{:>7}  {:>7}  ", Amount(summary, thread.total),
                         thread.tid == 0 ? "" : std::to_string(thread.tid));
  }
  start += PidColumn(summary, std::to_string(thread.pid));
  return ThreadColumns(start, thread.name, thread.hottest, columns);
}

}  // namespace hotwick::cli::top
