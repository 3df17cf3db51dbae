#include "cli/views/json_parts.h"

#include <fmt/core.h>

#include <array>

#include "host/analysis/lines.h"
#include "host/os/text.h"

namespace hotwick::cli {
namespace {

using os::JsonString;

constexpr std::array<std::string_view, 3> kIntegrities = {"complete", "cut", "damaged"};

std::string SpellCounts(const analysis::Losses::Counts& counts) {
  return Join(counts, [](const auto& count) {
    return fmt::format("{}:{}", JsonString(count.first), count.second);
  });
}

}  // namespace

std::string SpellLosses(const analysis::Losses& losses) {
  return fmt::format(
      R"({{"dropped":{},"dropped_by_reason":{{{}}},"broken":{},"broken_by_reason":{{{}}},)"
      R"("truncated":{},"unnamed":{},"without_symbols":{},"without_symbols_by_file":{{{}}},)"
      R"("unsampled":{},"kernel_without_stack":{},"inexact":{}}})",
      losses.dropped, SpellCounts(losses.dropped_by_reason), losses.broken,
      SpellCounts(losses.broken_by_reason), losses.truncated, losses.unnamed,
      losses.without_symbols, SpellCounts(losses.without_symbols_by_file), losses.unsampled,
      losses.kernel_without_stack, losses.inexact);
}

std::string SpellLabelSet(const recording::LabelSet& labels) {
  const auto spell = [](const auto& label) {
    return JsonString(label.first) + ":" + JsonString(label.second);
  };
  return "{" + Join(labels, spell) + "}";
}

std::string SpellProcess(const recording::Process& process, uint64_t samples) {
  return fmt::format(
      R"({{"pid":{},"runtime":{},"runtime_version":{},"command":[{}],"attached":{},"trigger":{},)"
      R"("samples":{},"charged_cpu_ns":{},"notes":[{}]{}}})",
      process.pid, JsonString(process.runtime), JsonString(process.runtime_version),
      Join(process.command, JsonString), process.attached, JsonString(process.trigger), samples,
      process.cpu_ns, Join(process.notes, JsonString),
      process.labels.empty() ? "" : R"(,"labels":)" + SpellLabelSet(process.labels));
}

std::string SpellPlace(const recording::Frame* place, const recording::Frame* via) {
  if (place == nullptr) return "null";
  const auto name = [](const auto& frame) {
    return JsonString(analysis::NameWithoutLine(frame.name));
  };
  return fmt::format(R"({{"method":{},"file":{},"line":{},"through":{}}})", name(*place),
                     JsonString(place->source_file), place->line,
                     via == nullptr ? "null" : name(*via));
}

std::string SpellOrigin(const recording::Recording& recording) {
  const recording::Settings& settings = recording.settings;
  return fmt::format(R"("integrity":"{}","host":{},"start_ns":{},"duration_ns":{})",
                     kIntegrities.at(static_cast<size_t>(recording.integrity)),
                     JsonString(settings.host), settings.start_ns,
                     recording.end_ns - settings.start_ns);
}

}  // namespace hotwick::cli
