#include "host/analysis/findings/wording.h"

#include <fmt/core.h>

#include "host/analysis/lines.h"
#include "host/analysis/short_names.h"
#include "host/os/text.h"

namespace hotwick::analysis::findings {
namespace {

constexpr size_t kNameColumns = 44;

}  // namespace

std::string Share(uint64_t part, uint64_t whole) {
  const double percent =
      100 * static_cast<double>(part) / static_cast<double>(std::max<uint64_t>(whole, 1));
  return fmt::format("{:.{}f}%", percent, percent < 9.95 ? 1 : 0);
}

std::string Offset(const Facts& facts, uint64_t time_ns) {
  const uint64_t start_ns = facts.recording.settings.start_ns;
  return fmt::format("{:.1f}s", static_cast<double>(std::max(time_ns, start_ns) - start_ns) / 1e9);
}

std::string_view Whole(const Facts& facts) {
  return facts.recording.settings.interval_ns == 0 ? "the samples" : "the CPU";
}

std::string ShortText(std::string_view text) {
  return os::KeepStart(os::TerminalSafe(text), kNameColumns);
}

std::string ShortType(std::string_view name) { return FitType(name, kNameColumns); }

std::string ShortMethod(const recording::Frame& frame) {
  const CallTree::Method method{NameWithoutLine(frame.name), frame.kind};
  return FitPath({&method, 1}, kNameColumns);
}

std::string MethodAndLine(const recording::Frame& frame) {
  const std::string source = DescribeSource(frame);
  if (source.empty()) return ShortMethod(frame);
  return fmt::format("{} ({})", ShortMethod(frame),
                     os::KeepEnd(os::TerminalSafe(source), kNameColumns));
}

Link LinkTo(Event event, const recording::Frame* frame) {
  return {event, frame == nullptr ? "" : std::string(NameWithoutLine(frame->name))};
}

std::optional<TimeRange> PartOf(const Facts& facts, TimeRange range) {
  if (!facts.has_times()) return {};
  range.from_ns = std::clamp(range.from_ns, facts.range.from_ns, facts.range.to_ns);
  range.to_ns = std::clamp(range.to_ns, range.from_ns, facts.range.to_ns);
  if (range.length_ns() == 0 || Reaches(range.length_ns(), facts.range.length_ns(), 75)) return {};
  return range;
}

}  // namespace hotwick::analysis::findings
