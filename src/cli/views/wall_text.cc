#include <fmt/core.h>

#include <map>

#include "cli/units.h"
#include "cli/views/event_view.h"
#include "host/analysis/tally.h"
#include "host/analysis/waits.h"

namespace hotwick::cli {
namespace {

using analysis::ThreadState;
using analysis::Wall;

// Threads whose names differ at most in the number at their end.
struct Pool {
  std::string name;
  size_t threads = 0;
  uint64_t total_ns = 0;
  uint64_t idle_ns = 0;
  analysis::StateTimes by_state{};
};

std::vector<Pool> GatherPools(const EventView& view, const Wall& wall) {
  std::map<std::pair<uint32_t, std::string>, Pool> by_name;
  for (const analysis::WallThread& row : wall.threads) {
    const recording::Thread& thread = view.recording.threads[row.index];
    const std::string glob = PoolOf(thread.name);
    Pool& pool = by_name[{thread.process, glob}];
    pool.name = ++pool.threads == 1 ? thread.name : fmt::format("{} ×{}", glob, pool.threads);
    pool.name += view.InProcess(thread.process);
    pool.total_ns += row.total_ns;
    pool.idle_ns += row.idle_ns;
    for (size_t state = 0; state < row.by_state.size(); ++state) {
      pool.by_state.at(state) += row.by_state.at(state);
    }
  }
  std::vector<Pool> pools;
  for (const auto& [name, pool] : by_name) {
    if (pool.total_ns != 0) pools.push_back(pool);
  }
  analysis::SortDown(pools, &Pool::total_ns);
  return pools;
}

void ShowStates(const Wall& wall, Screen& screen) {
  std::string text;
  for (size_t state = 0; state < wall.by_state.size(); ++state) {
    if (wall.by_state.at(state) == 0) continue;
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ",
                        Percent(wall.by_state.at(state), wall.total_ns),
                        NameOf(static_cast<ThreadState>(state)));
  }
  if (!text.empty()) screen.List("States", text);
}

void ShowIdle(const EventView& view, const Wall& wall, Screen& screen) {
  if (wall.idle_ns == 0) return;
  if (view.idle) {
    return screen.Paragraph("Idle", Time(wall.idle_ns) + " of this was only a wait for work.");
  }
  const auto always = std::ranges::count(wall.threads, 0, &analysis::WallThread::total_ns);
  screen.Paragraph("Idle",
                   fmt::format("{} of waiting for work is left out, with {}; --idle shows it.",
                               Time(wall.idle_ns), Many(always, "whole thread", "whole threads")));
}

void ShowSites(const EventView& view, const Wall& wall, Screen& screen) {
  ShowTable(view, " Share    Time  Threads  State     Where the time went", screen);
  for (const analysis::WallSite& site : First(wall.sites, view.Rows(4, 6, 12))) {
    if (&site != wall.sites.data() && view.Omits(site.total_ns, wall.total_ns)) break;
    ShowSite(view,
             fmt::format("{:>6}  {:>6}  {:>7}  {:<8}  ", Percent(site.total_ns, wall.total_ns),
                         Time(site.total_ns), site.threads, NameOf(site.state)),
             {}, site, screen);
  }
}

void ShowPools(const EventView& view, const Wall& wall, Screen& screen) {
  constexpr size_t kPoolRows = 6;
  const std::vector<Pool> pools = GatherPools(view, wall);
  ShowTable(view, "  Time  Running Runnable  Blocked  Waiting Sleeping       IO    Idle  Threads",
            screen);
  for (const Pool& pool : First(pools, kPoolRows)) {
    std::string row = fmt::format("{:>6}", Time(pool.total_ns));
    for (const uint64_t time_ns : std::span(pool.by_state).first(analysis::kThreadStates - 1)) {
      row += fmt::format("{:>9}", time_ns == 0 ? "-" : Percent(time_ns, pool.total_ns));
    }
    screen.Line(
        fmt::format("{}  {:>6}  {}", row, pool.idle_ns == 0 ? "-" : Time(pool.idle_ns), pool.name));
  }
  if (pools.size() > kPoolRows)
    screen.Line(fmt::format("{:70}({} more)", "", pools.size() - kPoolRows));
}

}  // namespace

void ShowWall(const EventView& view, Screen& screen) {
  const Wall wall = analysis::SurveyWall(view.recording, view.idle);
  const uint64_t interval_ns = view.recording.settings.interval_ns;
  const auto threads =
      std::ranges::count_if(wall.threads, [](const auto& row) { return row.total_ns != 0; });
  screen.Heading(fmt::format("{} of wall time{}, on {}, sampled at {}", Time(wall.total_ns),
                             During(view.range.length_ns()), Many(threads, "thread", "threads"),
                             Time(interval_ns)));
  ShowStates(wall, screen);
  ShowIdle(view, wall, screen);
  if (wall.total_ns != 0) ShowSites(view, wall, screen);
  if (wall.total_ns != 0 && view.full()) {
    const analysis::IdleStacks idle(view.recording);
    const auto shown = [&](const recording::TimedEvent& event) {
      return event.kind == recording::EventKind::kWall && (view.idle || !idle.IsIdle(event));
    };
    ShowPaths(view, "Call paths", wall.total_ns / interval_ns, shown, screen);
    ShowPools(view, wall, screen);
  }
  ShowLosses(view, analysis::Event::kWall, FormatNumber, screen);
}

}  // namespace hotwick::cli
