#include <fmt/core.h>

#include "cli/units.h"
#include "cli/views/event_view.h"
#include "host/analysis/short_names.h"
#include "host/analysis/waits.h"
#include "host/recording/untimed.h"

namespace hotwick::cli {
namespace {

using analysis::HolderSite;
using analysis::Locks;
using recording::EventKind;
using recording::TimedEvent;

std::string SpellWaits(const analysis::Waits& waits) {
  return (waits.waits != waits.samples ? "~" : "") + FormatNumber(waits.waits);
}

std::string Cells(const analysis::Waits& waits, const Locks& all) {
  return fmt::format("{:>6}  {:>6}  {:>8}  {:>7}  ", Percent(waits.wait_ns, all.wait_ns),
                     Time(waits.wait_ns), SpellWaits(waits), Time(waits.longest_ns));
}

void ShowWaiters(const EventView& view, const Locks& locks, Screen& screen) {
  constexpr uint64_t kSmallestPart = 20;
  ShowTable(view, " Share  Waited     Waits  Longest  Locks, and where threads waited", screen);
  for (const analysis::WaiterSite& site : First(locks.waiters, view.Rows(2, 4, 7))) {
    if (&site != locks.waiters.data() && view.Omits(site.wait_ns, locks.wait_ns)) break;
    ShowSite(view, Cells(site, locks), site.type, site, screen);
    for (const HolderSite& holder : First(site.holders, view.Rows(1, 1, 3))) {
      if (holder.wait_ns < site.wait_ns / kSmallestPart && &holder != site.holders.data()) break;
      ShowSite(view, fmt::format("{:>14}  while the holder was in ", Time(holder.wait_ns)), {},
               holder, screen);
    }
  }
}

void ShowTypes(const EventView& view, const Locks& locks, Screen& screen) {
  constexpr size_t kTypeRows = 4;
  ShowTable(view, " Share  Waited     Waits  Longest  Threads  Locks  Types", screen);
  for (const analysis::LockType& type : First(locks.types, kTypeRows)) {
    const std::string cells =
        Cells(type, locks) + fmt::format("{:>7}  {:>5}  ", type.threads, type.locks);
    screen.Line(cells + analysis::FitType(type.type, Screen::kColumns - cells.size()));
  }
}

void ShowCoverage(uint64_t held_ns, const Locks& locks, Screen& screen) {
  std::string text =
      fmt::format("Their stacks are known for {} of the waiting.", Percent(held_ns, locks.wait_ns));
  if (held_ns < locks.wait_ns / 2) {
    text +=
        " A holder is not seen while it waits for a core, and a lock has none while its next one "
        "wakes.";
  }
  screen.Paragraph("Holders", text);
}

void ShowSampling(const Locks& locks, Screen& screen) {
  uint64_t held_ns = 0;
  for (const analysis::WaiterSite& site : locks.waiters) {
    for (const HolderSite& holder : site.holders) held_ns += holder.wait_ns;
  }
  ShowCoverage(held_ns, locks, screen);
  if (locks.waits == locks.samples) return;
  screen.Paragraph("Sampled", fmt::format("{} stand for all, and ~ marks an estimate.",
                                          Many(locks.samples, "wait", "waits")));
}

void ShowDeadlock(const EventView& view, const analysis::Deadlock& ring, Screen& screen) {
  const recording::Recording& recording = view.recording;
  const auto thread_of = [&](size_t index) -> const recording::Thread& {
    return recording.threads[ring[index % ring.size()]->thread];
  };
  screen.Gap();
  screen.Warning("Deadlock", fmt::format("{} threads wait for each other{}.", ring.size(),
                                         view.InProcess(thread_of(0).process)));
  analysis::EventSites sites(recording);
  for (size_t index = 0; index < ring.size(); ++index) {
    const TimedEvent& wait = *ring[index];
    screen.Flow("  " + DescribeThread(thread_of(index)),
                {" waits for " +
                     analysis::FitType(analysis::LockTypeOf(recording, wait), Screen::kColumns / 2),
                 ", held by " + DescribeThread(thread_of(index + 1))},
                4);
    ShowSite(view, "    at ", {}, sites.At(sites.IndexOf(wait), wait.stack), screen);
  }
}

}  // namespace

void ShowDeadlocks(const EventView& view, Screen& screen) {
  constexpr size_t kDeadlockRows = 4;
  const std::vector<analysis::Deadlock> deadlocks = analysis::FindDeadlocks(view.recording);
  for (const auto& ring : First(deadlocks, kDeadlockRows)) ShowDeadlock(view, ring, screen);
  if (deadlocks.size() <= kDeadlockRows) return;
  screen.Line(fmt::format("({} more; --json has them all)", deadlocks.size() - kDeadlockRows));
}

void ShowLocks(const EventView& view, Screen& screen) {
  const Locks locks = analysis::SurveyLocks(view.recording);
  const std::string length = Time(view.range.length_ns());
  if (locks.samples == 0) {
    screen.Heading("No wait for a lock was seen in " + length);
    if (view.full())
      screen.Line("Waiting on purpose, as on a condition or in a sleep, shows with -e wall.");
    return;
  }
  // A file of sums tells no lock from another, and often no thread.
  const bool has_each_wait = recording::HasTimes(view.recording);
  screen.Heading(fmt::format(
      "{} waited for locks{}: {} {}{}{}", Time(locks.wait_ns), During(view.range.length_ns()),
      SpellWaits(locks), locks.waits == 1 ? "wait" : "waits",
      has_each_wait ? " on " + Many(locks.threads, "thread", "threads") : "",
      locks.unfinished == 0 ? "" : fmt::format(", {} open at the end", locks.unfinished)));
  ShowWaiters(view, locks, screen);
  if (view.full() && has_each_wait) ShowTypes(view, locks, screen);
  const auto is_wait = [](const TimedEvent& event) { return event.kind == EventKind::kLock; };
  ShowPaths(view, "Waiters' call paths", locks.wait_ns, is_wait, screen);
  ShowLosses(view, analysis::Event::kLocks, Time, screen);
  if (view.full() && has_each_wait) ShowSampling(locks, screen);
}

void ShowHolders(const EventView& view, Screen& screen) {
  const Locks locks = analysis::SurveyLocks(view.recording);
  const std::string length = Time(view.range.length_ns());
  if (locks.held_ns == 0) {
    return screen.Heading("No holder of a wanted lock was sampled in " + length);
  }
  screen.Heading(fmt::format("{} of waiting was caused by these holders of locks, in {}",
                             Time(locks.held_ns), length));
  ShowTable(view, " Share  Waited  Locks, and where their holders were", screen);
  for (const HolderSite& site : First(locks.holders, view.Rows(2, 5, 12))) {
    ShowSite(
        view,
        fmt::format("{:>6}  {:>6}  ", Percent(site.wait_ns, locks.held_ns), Time(site.wait_ns)),
        site.type, site, screen);
  }
  const auto holds = [](const TimedEvent& event) { return event.kind == EventKind::kLockHolder; };
  ShowPaths(view, "Holders' call paths", locks.held_ns, holds, screen);
  ShowLosses(view, analysis::Event::kLockHolders, Time, screen);
  if (view.full() && locks.held_ns <= locks.wait_ns) ShowCoverage(locks.held_ns, locks, screen);
}

}  // namespace hotwick::cli
