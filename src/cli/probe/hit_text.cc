#include "cli/probe/hit_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <map>
#include <utility>

#include "base/clock.h"
#include "cli/units.h"
#include "cli/views/report_parts.h"
#include "host/analysis/short_names.h"
#include "host/os/text.h"
#include "host/probe/json.h"

namespace hotwick::cli {
namespace {

using probe::Hit;
using wire::HitKind;

constexpr size_t kMostStepsListed = 100;
constexpr size_t kValueColumns = 160;

std::string Line(std::string_view text) { return os::TerminalSafe(text) + "\n"; }

std::string TimeOfDay(uint64_t unix_ns) {
  const auto seconds = static_cast<time_t>(unix_ns / base::kNsPerSecond);
  tm local{};
  localtime_r(&seconds, &local);
  return fmt::format("{:02}:{:02}:{:02}.{:03}", local.tm_hour, local.tm_min, local.tm_sec,
                     unix_ns % base::kNsPerSecond / base::kNsPerMs);
}

std::string Place(std::string_view file, uint32_t line) {
  return fmt::format("{}:{}", file.substr(file.find_last_of("/\\") + 1), line);
}

std::string DescribeFault(const wire::Fault& fault) {
  switch (fault.kind) {
    case wire::FaultKind::kReturn:
      if (fault.value.kind == wire::Literal::Kind::kVoid) return "made to return";
      return fmt::format("made to return {}", fault.value.text.view());
    case wire::FaultKind::kThrow:
      return fmt::format("made to throw {}", fault.exception_type.view());
    case wire::FaultKind::kDelay:
      return "delayed by " + Time(fault.delay_ns);
    default:
      return "run again";
  }
}

std::string Bar(uint64_t ns, uint64_t whole_ns) {
  constexpr double kColumns = 30;
  const double share = std::min(static_cast<double>(ns) / static_cast<double>(whole_ns + 1), 1.0);
  std::string bar;
  for (auto left = std::lround(share * kColumns); left > 0; --left) bar += "█";
  return bar.empty() ? bar : "  " + bar;
}

std::string TotalsOfLines(const Hit& hit) {
  struct Total {
    uint64_t runs = 0;
    uint64_t ns = 0;
  };
  std::map<uint32_t, Total> totals;
  for (size_t index = 0; index < hit.steps.size(); ++index) {
    Total& total = totals[hit.steps[index].line];
    ++total.runs;
    total.ns += hit.StepNs(index).value_or(0);
  }
  std::string text = Line(fmt::format("    {:>9} {:>9}  by line, of the first {}", "runs", "took",
                                      FormatNumber(hit.steps.size())));
  for (const auto& [line, total] : totals) {
    text += Line(fmt::format("    {:>9} {:>9}  {}{}", FormatNumber(total.runs), Time(total.ns),
                             Place(hit.site->source_file, line), Bar(total.ns, hit.duration_ns)));
  }
  return text;
}

// A line that runs several times in a row, as a loop on one line does, has one row.
std::string Steps(const Hit& hit, size_t most_rows) {
  if (hit.steps.empty()) return {};
  std::string text = Line(fmt::format("    {:>9} {:>9}  line", "at", "took"));
  size_t next = 0;
  for (size_t rows = 0; next < hit.steps.size() && rows < most_rows; ++rows) {
    const wire::LineStep& first = hit.steps[next];
    uint64_t ns = 0;
    size_t runs = 0;
    for (; next < hit.steps.size() && hit.steps[next].line == first.line; ++runs) {
      ns += hit.StepNs(next++).value_or(0);
    }
    text += Line(fmt::format("    {:>9} {:>9}  {}{}{}", Time(first.offset_ns), Time(ns),
                             Place(hit.site->source_file, first.line),
                             runs == 1 ? "" : " ×" + FormatNumber(runs), Bar(ns, hit.duration_ns)));
  }
  const uint64_t more = hit.steps.size() - next + hit.steps_left_out;
  if (more == 0) return text;
  return text + Line(fmt::format("    … and {} more", FormatNumber(more))) + TotalsOfLines(hit);
}

}  // namespace

std::string HitText::Format(const Hit& hit) {
  return Line(fmt::format("{} [{}] {}", TimeOfDay(hit.time_ns), hit.thread, Headline(hit))) +
         Steps(hit, style_.full ? SIZE_MAX : kMostStepsListed) + Stack(hit);
}

std::string HitText::Spell(const probe::Value& value) const {
  return os::KeepStart(os::TerminalSafe(probe::Spell(value)),
                       style_.full ? SIZE_MAX : kValueColumns);
}

std::string HitText::Headline(const Hit& hit) const {
  if (hit.kind == HitKind::kLine) return probe::FillTemplate(request_.text, hit);
  const std::string name = analysis::ShortField(hit.site->name);
  const bool has_second = hit.values.size() > 1;
  if (hit.kind == HitKind::kRead) return fmt::format("{} is read: {}", name, Spell(hit.values[0]));
  if (hit.kind == HitKind::kWrite) {
    return fmt::format("{} = {}{}", name, Spell(hit.values[0]),
                       has_second ? "  (was " + Spell(hit.values[1]) + ")" : "");
  }
  std::vector<std::string> arguments;
  for (const probe::Value& argument : hit.values[0].members) arguments.push_back(Spell(argument));
  if (hit.values[0].left_out != 0) arguments.emplace_back("…");
  const std::string call = fmt::format("{}({})", name, fmt::join(arguments, ", "));
  if (hit.kind == HitKind::kFault) return call + " " + DescribeFault(request_.plan.fault);
  const std::string_view verb = hit.kind == HitKind::kThrew ? " threw " : " = ";
  return fmt::format("{:>7}  {}{}{}", Time(hit.duration_ns), call, has_second ? verb : "",
                     has_second ? Spell(hit.values[1]) : "");
}

std::string HitText::Stack(const Hit& hit) {
  if (style_.frames == 0) return {};
  std::string text;
  size_t count = 0;
  for (size_t index = hit.stack.size(); index-- > 0;) {
    const probe::Caller& caller = hit.stack[index];
    if (!(caller.managed || caller.name.starts_with('[')) || ++count > style_.frames) continue;
    const bool placed = caller.line != 0 && !caller.source_file.empty();
    text += Line(fmt::format("    at {}{}", caller.name,
                             placed ? " (" + Place(caller.source_file, caller.line) + ")" : ""));
  }
  if (count > style_.frames) text += Line(fmt::format("    … and {} more", count - style_.frames));
  return std::exchange(last_stack_, text) == text && count > 1 ? "    at the same place\n" : text;
}

}  // namespace hotwick::cli
