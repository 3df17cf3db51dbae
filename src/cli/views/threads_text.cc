#include "cli/views/threads_text.h"

#include <fmt/core.h>

#include <map>

#include "cli/units.h"
#include "cli/views/event_json.h"
#include "cli/views/event_view.h"
#include "cli/views/json_parts.h"
#include "host/analysis/places.h"
#include "host/analysis/short_names.h"
#include "host/analysis/snapshot.h"
#include "host/analysis/tally.h"
#include "host/analysis/waits.h"
#include "host/os/text.h"

namespace hotwick::cli {
namespace {

using analysis::ThreadGroup;
using os::JsonString;
using recording::Recording;

constexpr size_t kNamesShown = 8;
constexpr size_t kFramesShown = 24;
constexpr size_t kCallersShown = 3;  // Of the program's innermost frame, however deep that is.
constexpr size_t kTypeColumns = 48;
constexpr ptrdiff_t kScreenLines = 40;

std::string_view StandingOf(const ThreadGroup& group) {
  return group.deadlocked ? "deadlocked" : group.idle ? "idle" : NameOf(group.state);
}

// The stacks of the runtime's own threads tell nothing while they wait for work.
bool IsOnlyNamed(const ThreadGroup& group) {
  const auto managed = [](const auto* frame) {
    return frame->kind == recording::FrameKind::kManaged;
  };
  return group.idle && std::ranges::none_of(group.frames, managed);
}

std::string DescribeCounts(const std::vector<ThreadGroup>& groups) {
  analysis::Tally<std::string_view> states;
  uint64_t total = 0;
  for (const ThreadGroup& group : groups) {
    states.Add(StandingOf(group), group.count);
    total += group.count;
  }
  std::string text;
  for (const auto& [state, count] : Rank(states)) {
    text += fmt::format("{}{} {}", text.empty() ? ": " : ", ", FormatNumber(count),
                        state == "io" ? "in I/O" : state);
  }
  return Many(total, "thread", "threads") + text;
}

std::string DescribeState(const ThreadGroup& group) {
  if (group.state == analysis::ThreadState::kUnknown) return "in an unknown state";
  if (group.idle || group.state != analysis::ThreadState::kIo)
    return std::string(StandingOf(group));
  return group.system_call.empty() ? "in I/O" : fmt::format("in I/O ({})", group.system_call);
}

void ShowNames(const Recording& recording, const ThreadGroup& group, bool full, Screen& screen) {
  const recording::Thread& first = recording.threads[group.threads[0]];
  if (first.tid == 0) {
    return screen.Heading(Many(group.count, "virtual thread is ", "virtual threads are ") +
                          DescribeState(group));
  }
  if (group.count == 1)
    return screen.Flow(DescribeThread(first), {" is " + DescribeState(group)}, 2, true);
  const std::string start =
      fmt::format("{} threads are {}:", FormatNumber(group.count), DescribeState(group));
  std::vector<std::string> names;
  for (const uint32_t thread : First(group.threads, full ? SIZE_MAX : kNamesShown)) {
    if (!names.empty()) names.back() += ',';
    names.push_back(' ' + DescribeThread(recording.threads[thread]));
  }
  if (group.threads.size() > names.size()) {
    names.push_back(" and " + FormatNumber(group.threads.size() - names.size()) + " more");
  }
  screen.Flow(start, names, 2, true);
}

void ShowLocksOf(const Recording& recording, const ThreadGroup& group, Screen& screen) {
  for (const analysis::WantedLock& lock : group.holds) {
    screen.Line(fmt::format("  holds {}, which {} for", analysis::FitType(lock.type, kTypeColumns),
                            Many(lock.waiters, "thread waits", "threads wait")));
  }
  if (group.wait == nullptr) return;
  screen.Line(fmt::format(
      "  {} for {}{}", group.count == 1 ? "waits" : "wait",
      analysis::FitType(analysis::LockTypeOf(recording, *group.wait), kTypeColumns),
      group.holder ? ", held by " + DescribeThread(recording.threads[*group.holder]) : ""));
}

void ShowFrames(const Recording& recording, const ThreadGroup& group, bool full, Screen& screen) {
  const auto own =
      std::ranges::find(group.frames, analysis::FindCaller(recording, group.stack).frame);
  const size_t needed =
      own == group.frames.end() ? 0 : own - group.frames.begin() + 1 + kCallersShown;
  size_t shown = std::max(kFramesShown, needed);
  if (full || shown + 1 >= group.frames.size()) shown = group.frames.size();
  for (const recording::Frame* frame : First(group.frames, shown)) {
    screen.Line("    " + FitFrame(*frame, Screen::kColumns - 4));
  }
  if (shown == group.frames.size()) return;
  screen.Line(fmt::format("    … {} callers; --full shows them", group.frames.size() - shown));
}

void ShowIdle(const Recording& recording, const std::vector<ThreadGroup>& groups, Screen& screen) {
  struct Pool {
    std::string name;
    uint64_t count = 0;
  };
  std::map<std::string, Pool> by_glob;
  for (const ThreadGroup& group : groups) {
    if (!IsOnlyNamed(group)) continue;
    for (const uint32_t thread : group.threads) {
      const std::string& name = recording.threads[thread].name;
      Pool& pool = by_glob[PoolOf(name)];
      ++pool.count;
      pool.name = pool.count == 1 ? name : fmt::format("{} ×{}", PoolOf(name), pool.count);
    }
  }
  std::vector<Pool> pools;
  pools.reserve(by_glob.size());
  for (const auto& [glob, pool] : by_glob) pools.push_back(pool);
  analysis::SortDown(pools, &Pool::count);
  std::string text;
  for (const Pool& pool : pools) text.append(text.empty() ? "" : ", ").append(pool.name);
  if (pools.empty()) return;
  screen.Gap();
  screen.List("Idle in the runtime", text);
}

std::string SpellLocksOf(const Recording& recording, const ThreadGroup& group) {
  const auto held = [](const analysis::WantedLock& lock) {
    return fmt::format(R"({{"type":{},"lock":{},"waiters":{}}})", JsonString(lock.type),
                       SpellNumber(lock.lock), lock.waiters);
  };
  const recording::TimedEvent* wait = group.wait;
  return fmt::format(
      R"("waits_for":{},"holds":[{}])",
      wait == nullptr
          ? "null"
          : fmt::format(
                R"({{"type":{},"lock":{},"holder":{}}})",
                JsonString(analysis::LockTypeOf(recording, *wait)), SpellNumber(wait->numbers[0]),
                SpellNumber(group.holder ? recording.threads[*group.holder].tid : wire::kNotKnown)),
      Join(group.holds, held));
}

}  // namespace

std::string FormatThreads(const Recording& recording, ThreadsStyle style) {
  const std::vector<ThreadGroup> groups = analysis::GroupThreads(recording);
  Screen screen(style.colour);
  screen.Heading(DescribeCounts(groups));
  ShowProcesses(recording, screen);
  ShowDeadlocks({recording}, screen);
  for (const ThreadGroup& group : groups) {
    if (IsOnlyNamed(group) && !style.full) continue;
    screen.Gap();
    ShowNames(recording, group, style.full, screen);
    ShowLocksOf(recording, group, screen);
    ShowFrames(recording, group, style.full, screen);
  }
  if (!style.full) ShowIdle(recording, groups, screen);
  ShowNotes(recording, screen);
  const bool scrolls = std::ranges::count(screen.text(), '\n') > kScreenLines;
  if (scrolls && std::ranges::any_of(groups, &ThreadGroup::deadlocked)) {
    screen.Warning("Deadlock", "Some threads wait for each other; they are named at the top.");
  }
  return screen.text();
}

std::string FormatThreadsJson(const Recording& recording) {
  const auto thread = [&](uint32_t index) {
    const recording::Thread& owner = recording.threads[index];
    return fmt::format(R"({{"tid":{},"name":{}}})", owner.tid, JsonString(owner.name));
  };
  const auto group = [&](const ThreadGroup& row) {
    return fmt::format(R"({{"count":{},"state":"{}","system_call":{},"idle":{},"deadlocked":{},{},)"
                       R"("threads":[{}],"stack":{}}})",
                       row.count, NameOf(row.state), JsonString(row.system_call), row.idle,
                       row.deadlocked, SpellLocksOf(recording, row), Join(row.threads, thread),
                       SpellStack(recording, row.stack));
  };
  const recording::Process& process = recording.processes.at(0);
  return fmt::format(R"({{"pid":{},"time_ns":{},"deadlocks":{},"groups":[{}],"notes":[{}]}})"
                     "\n",
                     process.pid, recording.end_ns, SpellDeadlocks(recording),
                     Join(analysis::GroupThreads(recording), group),
                     Join(process.notes, JsonString));
}

}  // namespace hotwick::cli
