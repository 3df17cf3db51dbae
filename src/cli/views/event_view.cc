#include "cli/views/event_view.h"

#include <fmt/core.h>

#include "cli/units.h"
#include "host/analysis/lines.h"
#include "host/analysis/losses.h"
#include "host/analysis/short_names.h"
#include "host/os/text.h"
#include "wire/virtual_tids.h"

namespace hotwick::cli {
namespace {

size_t Left(size_t columns, std::string_view used) {
  return columns - std::min(columns, os::Columns(used));
}

bool IsCut(std::string_view names) {
  return names.starts_with("…") || names.find(" …") != std::string_view::npos;
}

// Without its namespace or line.
std::string ShortMethod(const recording::Frame& frame, size_t columns) {
  const analysis::CallTree::Method method{analysis::NameWithoutLine(frame.name), frame.kind};
  return analysis::FitPath({&method, 1}, columns);
}

std::string WithSource(const recording::Frame& frame, size_t columns, bool qualified) {
  std::string source = os::TerminalSafe(analysis::DescribeSource(frame));
  source = source.empty() ? "" : " (" + source + ")";
  const size_t least =
      qualified ? os::Columns(frame.name) : os::Columns(ShortMethod(frame, columns));
  if (frame.line != 0 && least > Left(columns, source)) source = fmt::format(":{}", frame.line);
  const size_t room = Left(columns, source);
  return (qualified ? analysis::FitName({analysis::NameWithoutLine(frame.name), frame.kind}, room)
                    : ShortMethod(frame, room)) +
         source;
}

}  // namespace

std::string EventView::InProcess(uint32_t process) const {
  return recording.processes.size() > 1 ? fmt::format(", pid {}", Pid(process)) : "";
}

std::string DescribeThread(const recording::Thread& thread) {
  if (wire::IsVirtualTid(thread.tid)) {
    return fmt::format("{} (virtual #{})", thread.name, thread.tid - wire::kFirstVirtualTid);
  }
  return thread.tid == 0 ? thread.name : fmt::format("{} ({})", thread.name, thread.tid);
}

std::string FitFrame(const recording::Frame& frame, size_t columns) {
  return WithSource(frame, columns, true);
}

std::string FitSite(const EventView& view, const analysis::EventSite& site, size_t columns) {
  const std::string pid = view.InProcess(site.process);
  const size_t room = Left(columns, pid);
  const std::string via = site.via == nullptr ? "" : " > " + ShortMethod(*site.via, room);
  const size_t least = os::Columns(ShortMethod(*site.place, room)) + 5;
  if (least > Left(room, via)) return WithSource(*site.place, room, false) + pid;
  return WithSource(*site.place, Left(room, via), false) + via + pid;
}

void ShowSite(const EventView& view, const std::string& start, std::string_view type,
              const analysis::EventSite& site, Screen& screen) {
  constexpr size_t kLeastTypeColumns = 28;
  const size_t room = Left(Screen::kColumns, start);
  if (type.empty()) return screen.Line(start + FitSite(view, site, room));
  const std::string where = " at " + FitSite(view, site, room);
  const std::string what = analysis::FitType(type, std::max(Left(room, where), kLeastTypeColumns));
  const std::string beside = what + " at " + FitSite(view, site, Left(room, what + " at "));
  if (!IsCut(beside)) return screen.Line(start + beside);
  screen.Line(start + analysis::FitType(type, room));
  screen.Line(std::string(os::Columns(start), ' ') + "  at " +
              FitSite(view, site, Left(room, "  at ")));
}

void ShowTable(const EventView& view, std::string_view heading, Screen& screen) {
  if (view.full()) screen.Gap();
  screen.Heading(heading);
}

void ShowPaths(const EventView& view, std::string_view title, uint64_t total,
               const std::function<bool(const recording::TimedEvent&)>& wanted, Screen& screen) {
  constexpr size_t kPathRows = 10;
  if (!view.full()) return;
  const auto paths = analysis::FindPathsToSites(view.recording, kPathRows, wanted);
  if (!paths.empty()) ShowTable(view, fmt::format(" Share  {}", title), screen);
  for (const analysis::CallPath& path : paths) {
    const std::string start =
        fmt::format("{:>6}  {}", Percent(path.total, total), std::string(path.level * 2, ' '));
    screen.Line(start + analysis::FitPath(std::span(path.methods).subspan(path.inherited),
                                          Left(Screen::kColumns, start)));
  }
}

void ShowLosses(const EventView& view, analysis::Event event, std::string (*spell)(uint64_t),
                Screen& screen) {
  const analysis::Losses losses = analysis::CountLostEvents(view.recording, event);
  if (view.full()) screen.Gap();
  if (view.full() || losses.dropped + losses.broken + losses.unnamed + losses.truncated != 0) {
    screen.List("Lost", analysis::DescribeLosses(losses, spell));
  }
}

}  // namespace hotwick::cli
