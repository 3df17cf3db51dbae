#pragma once

// The report's parts about timed events, and what they share.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/views/report_parts.h"
#include "cli/views/screen.h"
#include "host/analysis/event_sites.h"
#include "host/analysis/events.h"
#include "host/analysis/filter.h"
#include "host/analysis/short_names.h"

namespace hotwick::cli {

struct EventView {
  const recording::Recording& recording;
  analysis::TimeRange range;
  Detail detail = Detail::kFull;
  bool idle = false;  // Whether idle wall time is shown.

  bool full() const { return detail == Detail::kFull; }
  size_t Rows(size_t summary, size_t brief, size_t full) const {
    return std::array{summary, brief, full}.at(static_cast<size_t>(detail));
  }
  // Under 1% of the whole, a row only takes room from the other events.
  bool Omits(uint64_t part, uint64_t whole) const { return !full() && part < whole / 100; }
  uint32_t Pid(uint32_t process) const { return recording.processes[process].pid; }
  // ", pid 100" if there are several processes.
  std::string InProcess(uint32_t process) const;
};

void ShowWall(const EventView& view, Screen& screen);
void ShowLocks(const EventView& view, Screen& screen);
void ShowHolders(const EventView& view, Screen& screen);
// Nothing if there is none.
void ShowDeadlocks(const EventView& view, Screen& screen);
void ShowThrows(const EventView& view, Screen& screen);
void ShowTimelines(const EventView& view, Screen& screen);
void ShowProbe(const EventView& view, Screen& screen);

using analysis::Many;
// "pool-1 (102)"
std::string DescribeThread(const recording::Thread& thread);
using analysis::PoolOf;

// "Shop.load (Shop.java:20)"
std::string FitFrame(const recording::Frame& frame, size_t columns);
// That, and " > Statement.execute" if it fits.
std::string FitSite(const EventView& view, const analysis::EventSite& site, size_t columns);
// `start`, and then "TYPE at SITE" or only the site. It takes two lines where one would cut a name.
void ShowSite(const EventView& view, const std::string& start, std::string_view type,
              const analysis::EventSite& site, Screen& screen);

void ShowTable(const EventView& view, std::string_view heading, Screen& screen);
// Only in full detail. Shares are of `total`, the sum of the `wanted` events' weights.
void ShowPaths(const EventView& view, std::string_view title, uint64_t total,
               const std::function<bool(const recording::TimedEvent&)>& wanted, Screen& screen);
// Without full detail, only if something was lost. `spell` is as for DescribeLosses.
void ShowLosses(const EventView& view, analysis::Event event, std::string (*spell)(uint64_t),
                Screen& screen);

}  // namespace hotwick::cli
