#include "cli/top/snapshot.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "base/clock.h"
#include "cli/top/wording.h"
#include "cli/views/json_parts.h"
#include "cli/views/report_parts.h"
#include "cli/views/screen.h"
#include "host/os/text.h"

namespace hotwick::cli::top {
namespace {

std::string TimeOfDay(uint64_t unix_ns) {
  const auto seconds = static_cast<time_t>(unix_ns / base::kNsPerSecond);
  tm local{};
  localtime_r(&seconds, &local);
  return fmt::format("{:02}:{:02}:{:02}", local.tm_hour, local.tm_min, local.tm_sec);
}

std::string_view UnitOf(Event event) {
  if (event == Event::kAlloc) return "bytes";
  if (event == Event::kExceptions) return "count";
  return event == Event::kCpu || event == Event::kWall ? "samples" : "nanoseconds";
}

}  // namespace

std::string FormatSnapshot(const Summary& summary, const Query& query, size_t rows,
                           size_t columns) {
  columns = std::min(columns, Screen::kColumns);
  Screen screen(false);
  screen.Line(TimeOfDay(summary.range.to_ns) + " " + DescribeWindow(summary));
  screen.Line(DescribeProcesses(summary, columns));
  screen.List("Lost", DescribeLost(summary));
  if (summary.too_few_samples) screen.Warning("Warning", DescribeShortage(summary));
  if (summary.total != 0) {
    screen.Heading(MethodHeading(summary, query));
    for (const Row& method : First(summary.methods, rows)) {
      screen.Line(MethodLine(summary, method, columns));
    }
    screen.Heading(ThreadHeading(summary, columns));
    for (const Row& thread : First(summary.threads, rows)) {
      screen.Line(ThreadLine(summary, thread, columns));
    }
  }
  screen.Gap();
  return screen.text();
}

std::string FormatSnapshotJson(const Summary& summary, size_t rows) {
  const auto method = [](const Row& row) {
    return fmt::format(R"({{"name":{},"pid":{},"self":{},"total":{}}})", os::JsonString(row.name),
                       row.pid, row.self, row.total);
  };
  const auto thread = [](const Row& row) {
    return fmt::format(R"({{"name":{},"pid":{},"tid":{},"total":{},"hottest":{}}})",
                       os::JsonString(row.name), row.pid, row.tid, row.total,
                       os::JsonString(row.hottest));
  };
  const auto process = [](const recording::Process& one) {
    return fmt::format(R"({{"pid":{},"runtime":{},"notes":[{}]}})", one.pid,
                       os::JsonString(one.runtime), Join(one.notes, os::JsonString));
  };
  return fmt::format(
      R"({{"type":"top","event":"{}","time_ns":{},"window_ns":{},"interval_ns":{},"unit":"{}",)"
      R"("total":{},"idle":{},"samples":{},"too_few_samples":{},"lost":{},"processes":[{}],)"
      R"("methods":[{}],"threads":[{}]}})"
      "\n",
      NameOf(summary.event), summary.range.to_ns, summary.range.length_ns(), summary.interval_ns,
      UnitOf(summary.event), summary.total, summary.idle, summary.draws, summary.too_few_samples,
      SpellLosses(summary.losses), Join(summary.processes, process),
      Join(summary.methods, method, rows), Join(summary.threads, thread, rows));
}

}  // namespace hotwick::cli::top
