#include "host/analysis/probes.h"

#include <nlohmann/json.hpp>

#include "host/os/text.h"

namespace hotwick::analysis {

std::vector<ProbeSummary> ListProbeSummaries(const recording::Recording& recording) {
  std::vector<ProbeSummary> summaries;
  for (const recording::TimedEvent& event : recording.events) {
    if (event.kind != recording::EventKind::kSummary) continue;
    const auto details = nlohmann::json::parse(recording.texts[event.texts[1]], nullptr, false);
    const auto number = [&](const char* key) -> std::optional<uint64_t> {
      const auto found = details.find(key);
      if (found == details.end() || !found->is_number_unsigned()) return std::nullopt;
      return found->get<uint64_t>();
    };
    const auto probe = details.find("probe");
    summaries.push_back(
        {.method = recording.texts[event.texts[0]],
         .probe = probe != details.end() && probe->is_string() ? probe->get<std::string>() : "",
         .calls = event.numbers[0],
         .errors = event.numbers[1],
         .hits = number("hits").value_or(0),
         .unshown = number("rate_limited").value_or(0) + number("dropped").value_or(0),
         .p50_ns = number("p50_ns"),
         .p99_ns = number("p99_ns"),
         .max_ns = number("max_ns"),
         .total_ns = number("total_ns")});
  }
  return summaries;
}

std::string DetailsAsMembers(std::string_view details) {
  if (details.starts_with("{\"") && details.ends_with('}') &&
      os::TerminalSafe(details) == details && nlohmann::json::accept(details)) {
    return "," + std::string(details.substr(1, details.size() - 2));
  }
  return R"(,"details":)" + os::JsonString(details);
}

}  // namespace hotwick::analysis
