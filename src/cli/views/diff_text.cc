#include "cli/views/diff_text.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "cli/units.h"
#include "cli/views/event_view.h"
#include "cli/views/json_parts.h"
#include "cli/views/screen.h"
#include "host/analysis/short_names.h"
#include "host/os/text.h"

namespace hotwick::cli {
namespace {

using analysis::Event;
using analysis::MethodShift;
using analysis::Shift;
using Methods = std::vector<const MethodShift*>;

// A method and its callers often change by the same, and then the one with less in it comes first.
template <typename Measure>
Methods RankAbove(double least, const analysis::Diff& diff, Measure measure) {
  Methods ranked;
  for (const MethodShift& method : diff.methods) {
    if (measure(method) > least) ranked.push_back(&method);
  }
  std::ranges::stable_sort(ranked, std::greater(), [&](const MethodShift* method) {
    return std::tuple(std::round(1000 * measure(*method)), std::abs(method->self.change()),
                      -method->total.after);
  });
  return ranked;
}

std::string Amount(Event event, const DiffView::File& file, uint64_t weight) {
  if (event == Event::kCpu || event == Event::kWall) {
    return file.interval_ns == 0 ? "an unknown time" : Time(weight * file.interval_ns);
  }
  if (event == Event::kLocks || event == Event::kLockHolders) return Time(weight);
  return analysis::IsOfHeap(event) ? FormatSize(weight) : FormatNumber(weight);
}

void ShowFile(std::string_view label, Event event, const DiffView::File& file,
              const analysis::Diff::Side& side, Screen& screen) {
  const analysis::Losses& lost = file.losses;
  const uint64_t unknown = lost.dropped + lost.broken + lost.truncated + lost.unsampled;
  const std::string start = fmt::format(
      "{:<7} {} in {}{}, from ", label, Amount(event, file, side.weight),
      Many(side.samples, "sample", "samples"),
      unknown == 0 ? ""
                   : fmt::format(" ({} without a whole stack)", Percent(unknown, side.weight)));
  screen.Line(start + os::KeepEnd(os::TerminalSafe(file.path),
                                  Screen::kColumns - std::min(start.size(), Screen::kColumns)));
}

std::string Cells(const Shift& shift) {
  return fmt::format("{:>5.1f}% {:>5.1f}% {:>7}", 100 * shift.before, 100 * shift.after,
                     shift.real() ? fmt::format("{:+.1f}", 100 * shift.change()) : "·");
}

void ShowMethods(std::string_view title, const Methods& methods, Screen& screen) {
  constexpr size_t kRows = 10;
  if (methods.empty()) return;
  screen.Gap();
  screen.Heading(
      fmt::format("{:<24}{:<24}{}", "Total: was, is, change", "Self: was, is, change", title));
  for (const MethodShift* method : First(methods, kRows)) {
    const std::string start = fmt::format("{}   {}   ", Cells(method->total), Cells(method->self));
    screen.Line(start + analysis::FitName({method->name, method->kind},
                                          Screen::kColumns - os::Columns(start)));
  }
  if (methods.size() > kRows)
    screen.Line(fmt::format("{:48}({} more)", "", methods.size() - kRows));
}

std::string SpellShift(const Shift& shift) {
  return fmt::format(R"({{"before":{:.6f},"after":{:.6f},"noise":{:.6f},"real":{}}})", shift.before,
                     shift.after, shift.noise, shift.real());
}

std::string SpellFile(const DiffView::File& file, const analysis::Diff::Side& side) {
  return fmt::format(R"({{"file":{},"samples":{},"weight":{},"interval_ns":{},"lost":{}}})",
                     os::JsonString(file.path), side.samples, side.weight, file.interval_ns,
                     SpellLosses(file.losses));
}

}  // namespace

Methods DiffView::OverLimit() const {
  if (!limit) return {};
  // A marker says what was lost, and is nothing that the program does.
  return RankAbove(*limit, diff, [](const MethodShift& method) {
    return method.kind == recording::FrameKind::kMarker ? 0 : method.RealRise();
  });
}

std::string FormatDiff(const DiffView& view, bool colour) {
  constexpr double kLeastChange = 0.005;
  const analysis::Diff& diff = view.diff;
  const Methods rose =
      RankAbove(kLeastChange, diff, [](const MethodShift& row) { return row.RealRise(); });
  const Methods fell =
      RankAbove(kLeastChange, diff, [](const MethodShift& row) { return -row.RealChange(); });
  Screen screen(colour);
  screen.Heading(fmt::format("Shares of {}: {}", NameOf(view.event),
                             rose.empty() && fell.empty()
                                 ? "no change exceeds both the noise and half a point"
                                 : fmt::format("{} rose and {} fell", rose.size(), fell.size())));
  ShowFile("Before", view.event, view.before, diff.before, screen);
  ShowFile("After", view.event, view.after, diff.after, screen);
  ShowMethods("Rose", rose, screen);
  ShowMethods("Fell", fell, screen);
  screen.Gap();
  screen.Paragraph("Noise",
                   fmt::format("up to {:.1f} points, and less for small shares. Four times "
                               "the samples would halve it.",
                               100 * diff.most_noise));
  return screen.text();
}

std::string FormatDiffJson(const DiffView& view) {
  const auto spell = [](const MethodShift* method) {
    return fmt::format(R"({{"name":{},"total":{},"self":{}}})", os::JsonString(method->name),
                       SpellShift(method->total), SpellShift(method->self));
  };
  const auto name = [](const MethodShift* method) { return os::JsonString(method->name); };
  const Methods all =
      RankAbove(-2, view.diff, [](const MethodShift& row) { return row.RealChange(); });
  return fmt::format(
      R"({{"event":"{}","before":{},"after":{},"noise":{:.6f},"over_limit":[{}],"methods":[{}]}})"
      "\n",
      NameOf(view.event), SpellFile(view.before, view.diff.before),
      SpellFile(view.after, view.diff.after), view.diff.most_noise, Join(view.OverLimit(), name),
      Join(all, spell));
}

}  // namespace hotwick::cli
