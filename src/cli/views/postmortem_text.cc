#include "cli/views/postmortem_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/views/event_view.h"
#include "cli/views/stack_text.h"
#include "host/analysis/places.h"
#include "host/os/text.h"

namespace hotwick::cli {
namespace {

using analysis::Crash;
using analysis::Exhaustion;
using analysis::FormatSize;
using analysis::LastSeconds;
using enum PostmortemDetail;

constexpr size_t kEvery = SIZE_MAX / 4;

// Each column has the highest reading of its time, or else the one before.
std::string PlotMemory(const std::vector<Crash::Memory>& readings, uint64_t Crash::Memory::*bytes) {
  const uint64_t from_ns = readings.front().time_ns;
  const uint64_t step_ns = (readings.back().time_ns - from_ns) / kPlotColumns + 1;
  std::vector<uint64_t> columns(kPlotColumns);
  for (const Crash::Memory& reading : readings) {
    uint64_t& column = columns[(reading.time_ns - from_ns) / step_ns];
    column = std::max(column, reading.*bytes);
  }
  for (size_t at = 1; at < columns.size(); ++at) {
    if (columns[at] == 0) columns[at] = columns[at - 1];
  }
  return Plot(columns);
}

class Parts {
 public:
  Parts(const recording::Recording& recording, PostmortemDetail detail, Screen& screen)
      : recording_(recording), detail_(detail), screen_(screen) {}

  void Show(const Crash& crash) {
    screen_.Point(true, crash.claim);
    if (detail_ == kHeadlines) return;
    Message(crash.message);
    const std::string exit = analysis::DescribeExit(crash);
    const std::string how =
        crash.evidence + (crash.evidence.empty() || exit.empty() ? "" : " ") + exit;
    if (!how.empty()) screen_.Support(how, {});
    if (!crash.error_file.empty())
      screen_.Support("The JVM's own report is " + crash.error_file, {});
    if (detail_ == kAll) ShowProcess(recording_.processes[crash.process], screen_);
    if (detail_ != kSummary) Machine(crash);
    Stack("Stack", *crash.event, Rows(6, 10));
    if (detail_ == kAll && !crash.printed.empty()) {
      Heading("What the runtime printed");
      Message(crash.printed);
    }
    if (detail_ != kSummary) {
      Others(crash.others);
      Libraries(crash.libraries);
      Last(crash);
    }
    if (detail_ != kSummary || crash.event->stack == recording::kNoStack) Memory(crash);
  }

  void Show(const Exhaustion& exhaustion) {
    const uint32_t pid = recording_.processes[exhaustion.process].pid;
    screen_.Point(
        true, fmt::format(
                  "{}{}{}", recording_.processes.size() > 1 ? fmt::format("Process {}: ", pid) : "",
                  exhaustion.claim,
                  exhaustion.count > 1
                      ? fmt::format(" It said so {}.", Many(exhaustion.count, "time", "times"))
                      : ""));
    if (detail_ == kHeadlines) return;
    Message(exhaustion.message);
    Stack("Failing stack", *exhaustion.event, Rows(3, 6));
    if (exhaustion.sites.empty()) {
      if (!exhaustion.sites_missing.empty())
        screen_.Paragraph("Live sites", exhaustion.sites_missing);
      return;
    }
    Heading("    Live  Largest live sites");
    for (const Exhaustion::Site& site : First(exhaustion.sites, Rows(3, 5))) {
      Row(fmt::format("{:>8}  {}{}{}", FormatSize(site.live_bytes),
                      analysis::FitType(site.type, 36), site.place.empty() ? "" : " at ",
                      site.place));
    }
  }

 private:
  size_t Rows(size_t summary, size_t screen) const {
    return detail_ == kAll ? kEvery : detail_ == kScreen ? screen : summary;
  }

  void Row(std::string_view text) { screen_.Flow(text, {}, 0); }

  void Heading(std::string_view text) {
    if (detail_ == kAll) screen_.Gap();
    screen_.Flow(text, {}, 0, true);
  }

  void Message(std::string_view message) {
    const size_t most = detail_ == kAll ? kEvery : 3;
    for (size_t line = 0; !message.empty() && line < most; ++line) {
      // The mark keeps a line of the target's from passing for one of ours.
      const std::string text = "> " + os::TerminalSafe(message.substr(0, message.find('\n')));
      message.remove_prefix(std::min(message.find('\n'), message.size() - 1) + 1);
      screen_.Support(detail_ == kAll ? text : os::KeepStart(text, 3 * Screen::kColumns / 2), {});
    }
  }

  void Machine(const Crash& crash) {
    if (crash.pc.empty() && crash.registers.empty()) return;
    std::string heading = "Registers at pc " + crash.pc;
    if (!crash.instruction.empty()) heading += ": " + crash.instruction;
    if (!crash.instruction_bytes.empty()) heading += fmt::format("  [{}]", crash.instruction_bytes);
    Heading(heading);
    std::vector<std::string> cells;
    for (const auto& [name, value] : First(crash.registers, Rows(0, 36))) {
      cells.push_back(fmt::format("{:>6} {:<18}", name, value));
    }
    constexpr size_t kInRow = 4;
    for (size_t at = 0; at < cells.size(); at += kInRow) {
      std::string row;
      for (size_t cell = at; cell < std::min(at + kInRow, cells.size()); ++cell) row += cells[cell];
      Row(row.erase(row.find_last_not_of(' ') + 1));
    }
  }

  void Stack(std::string_view title, const recording::TimedEvent& event, size_t rows) {
    if (event.stack == recording::kNoStack) return;
    Heading(fmt::format("{} of {}", title, DescribeThread(recording_.threads[event.thread])));
    for (const std::string& line : StackLines(recording_, event.stack, rows)) Row(line);
  }

  std::string Describe(const Crash::Threads& group) const {
    std::string text;
    for (const uint32_t thread : First(group.threads, Rows(0, 1))) {
      text += (text.empty() ? "" : ", ") + DescribeThread(recording_.threads[thread]);
    }
    if (detail_ != kAll && group.threads.size() > 1) {
      text += fmt::format(" and {} more", group.threads.size() - 1);
    }
    if (!group.state.empty()) text += fmt::format(": {}", group.state);
    if (!group.system_call.empty()) text += fmt::format(" in {}", group.system_call);
    return text;
  }

  void Others(const std::vector<Crash::Threads>& groups) {
    if (groups.empty()) return;
    size_t count = 0;
    for (const Crash::Threads& group : groups) count += group.threads.size();
    const size_t rows = Rows(0, 3);
    Heading(fmt::format("{}{}", Many(count, "other thread", "other threads"),
                        groups.size() > rows
                            ? fmt::format(", at {} places; the first {}", groups.size(), rows)
                            : ""));
    for (const Crash::Threads& group : First(groups, rows)) {
      if (detail_ == kAll) {
        screen_.Support(Describe(group), {});
        for (const std::string& line : StackLines(recording_, group.stack, kEvery)) Row(line);
        continue;
      }
      const recording::Frame* place = group.stack == recording::kNoStack
                                          ? nullptr
                                          : analysis::FindCaller(recording_, group.stack).frame;
      const std::string start = os::KeepStart(os::TerminalSafe("  " + Describe(group)), 60);
      Row(place == nullptr
              ? start
              : start + ", at " + FitFrame(*place, Screen::kColumns - 5 - os::Columns(start)));
    }
  }

  void Libraries(const std::vector<Crash::Library>& libraries) {
    if (libraries.empty()) return;
    const size_t rows = Rows(0, 3);
    Heading(fmt::format("Build ids of {}{}{}",
                        libraries.size() > rows ? fmt::format("{} of ", rows) : "",
                        Many(libraries.size(), "library", "libraries"),
                        libraries[0].in_stack ? ", those in the stack first" : ""));
    for (const Crash::Library& library : First(libraries, rows)) {
      std::string start =
          fmt::format("  {:<40}  ", library.build_id.empty() ? "-" : library.build_id);
      if (detail_ == kAll) start += fmt::format("{:>14}  ", library.start);
      const size_t room = Screen::kColumns - std::min(start.size(), Screen::kColumns - 20);
      Row(start + os::KeepEnd(os::TerminalSafe(library.path), room));
    }
  }

  void Last(const Crash& crash) {
    const LastSeconds& last = crash.last;
    const auto before = [&](uint64_t time_ns) { return Time(crash.time_ns - time_ns) + " before"; };
    std::vector<std::string> counts;
    std::string absent;
    if (last.running) counts.push_back(Many(last.samples, "sample", "samples"));
    if (last.thrown) {
      uint64_t count = 0;
      for (const LastSeconds::Thrown& row : *last.thrown) count += row.count;
      counts.push_back(Many(count, "exception", "exceptions"));
    } else {
      absent = "exceptions";
    }
    if (last.collections) {
      counts.push_back(Many(last.collections->size(), "collection", "collections"));
    } else {
      absent += absent.empty() ? "runtime" : ",runtime";
    }
    if (counts.empty()) return;
    Heading(fmt::format("The last {}: {}{}", Time(last.range.length_ns()), fmt::join(counts, ", "),
                        absent.empty() ? "" : fmt::format(" (record -e {} for more)", absent)));
    const size_t rows = detail_ == kAll ? 10 : 2;
    for (const auto& row : FirstIfAny(last.running, rows + 1)) {
      const std::string caller =
          row.caller.empty() ? "" : analysis::FitMember(row.caller, 44) + " > ";
      Row(fmt::format("{:>7}  {}{}", Percent(row.samples, last.samples), caller,
                      analysis::FitMember(row.method, 90 - os::Columns(caller))));
    }
    for (const auto& row : FirstIfAny(last.thrown, rows)) {
      Row(fmt::format("{:>7}  {}, last {}{}{}", fmt::format("{}x", row.count),
                      analysis::FitType(row.type, 44), before(row.last_ns),
                      row.last_message.empty() ? "" : ": ", row.last_message));
    }
    for (const auto& row : FirstIfAny(last.collections, rows)) {
      std::string text = fmt::format("{:>7}  {}: {}", "GC", before(row.time_ns), row.what);
      if (!row.cause.empty()) text += fmt::format(" ({})", row.cause);
      if (row.pause_ns != wire::kNotKnown) text += ", paused " + Time(row.pause_ns);
      if (row.heap_after != wire::kNotKnown) text += ", left " + FormatSize(row.heap_after);
      Row(text);
    }
  }

  template <typename T>
  static std::span<const T> FirstIfAny(const std::optional<std::vector<T>>& rows, size_t count) {
    return rows ? First(*rows, count) : std::span<const T>();
  }

  void Memory(const Crash& crash) {
    const std::vector<Crash::Memory>& readings = crash.memory;
    if (readings.empty()) return;
    const Crash::Memory& last = readings.back();
    Heading(fmt::format("Memory over {}, last read {} before the end",
                        Time(last.time_ns - readings.front().time_ns),
                        Time(std::max(crash.event->time_ns, last.time_ns) - last.time_ns)));
    const auto curve = [&](std::string_view name, uint64_t Crash::Memory::*bytes) {
      return fmt::format("{:>7}  {}  {} to {}", name, PlotMemory(readings, bytes),
                         FormatSize(readings.front().*bytes), FormatSize(last.*bytes));
    };
    const uint64_t peak = std::ranges::max(readings, {}, &Crash::Memory::rss_bytes).rss_bytes;
    Row(curve("RSS", &Crash::Memory::rss_bytes) +
        (FormatSize(peak) != FormatSize(last.rss_bytes) ? ", at most " + FormatSize(peak) : ""));
    if (crash.memory_limit_bytes == 0) return;
    Row(curve("cgroup", &Crash::Memory::cgroup_bytes) + ", of a limit of " +
        FormatSize(crash.memory_limit_bytes));
  }

  const recording::Recording& recording_;
  PostmortemDetail detail_;
  Screen& screen_;
};

}  // namespace

void ShowPostmortem(const recording::Recording& recording, const analysis::Postmortem& postmortem,
                    PostmortemDetail detail, Screen& screen) {
  if (postmortem.empty()) return;
  const size_t most = detail == kAll ? kEvery : 3;
  size_t shown = 0;
  const auto show = [&](const auto& items) {
    for (const auto& item : First(items, most)) {
      if (shown != 0 && detail == kAll) screen.Gap();
      // One has the screen. Running out of memory tells why the crash above it came.
      const bool explains = &item == &items.front() && detail == kScreen;
      const PostmortemDetail lesser = explains ? kSummary : kHeadlines;
      Parts(recording, shown++ == 0 || detail == kAll ? detail : lesser, screen).Show(item);
    }
    if (items.size() > most) screen.Support(fmt::format("({} more)", items.size() - most), {});
  };
  show(postmortem.crashes);
  show(postmortem.exhaustions);
  if (shown != 0 && detail != kAll) screen.Paragraph("All of it", "hotwick report FILE -e crash");
  // Earlier saves are in files of their own.
  const std::span saves(postmortem.saves);
  for (const analysis::Save& save :
       saves.last(std::min(saves.size(), detail == kAll ? kEvery : 1))) {
    screen.Point(false, save.claim);
  }
  screen.Gap();
}

}  // namespace hotwick::cli
