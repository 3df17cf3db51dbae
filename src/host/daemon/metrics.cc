#include "host/daemon/metrics.h"

#include <fmt/core.h>

namespace hotwick::daemon {
namespace {

using Counts = push::Shipper::Counts;

class Page {
 public:
  Page& Begin(std::string_view name, std::string_view help) {
    name_ = fmt::format("hotwick_{}", name);
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help,
                        name.ends_with("_total") ? "counter" : "gauge");
    return *this;
  }
  Page& Add(uint64_t value, const std::string& labels = {}) {
    text += fmt::format("{}{} {}\n", name_, labels.empty() ? "" : "{" + labels + "}", value);
    return *this;
  }

  std::string text;

 private:
  std::string name_;
};

void AddBackends(const Metrics& metrics, Page& page) {
  const auto each = [&](std::string_view name, std::string_view help,
                        uint64_t (*value)(const Counts&)) {
    page.Begin(name, help);
    for (const auto& [backend, counts] : metrics.backends)
      page.Add(value(counts), fmt::format(R"(backend="{}")", backend));
  };
  each("backend_up", "0 while the last request has to be tried again.",
       [](const Counts& counts) -> uint64_t { return counts.failing ? 0 : 1; });
  each("push_failures_total", "Tries that failed.",
       [](const Counts& counts) { return counts.failures; });
  each("spool_segments", "Segments that wait to be sent.",
       [](const Counts& counts) { return counts.spool.segments; });
  each("spool_bytes", "Their size on disk.",
       [](const Counts& counts) { return counts.spool.bytes; });
  each("segments_sent_total", "Segments that the back end has taken.", [](const Counts& counts) {
    return counts.spool.by_fate.at(static_cast<size_t>(store::Fate::kSent));
  });
  page.Begin("segments_dropped_total", "Segments that the back end will never have whole.");
  for (const auto& [backend, counts] : metrics.backends) {
    for (size_t fate = 0; fate < store::kFateNames.size(); ++fate) {
      if (fate == static_cast<size_t>(store::Fate::kSent)) continue;
      page.Add(counts.spool.by_fate.at(fate),
               fmt::format(R"(backend="{}",reason="{}")", backend, store::kFateNames.at(fate)));
    }
  }
}

}  // namespace

std::string SpellMetrics(const Metrics& metrics) {
  Page page;
  page.Begin("targets", "Processes that match a rule.")
      .Add(metrics.recording, R"(state="recording")")
      .Add(metrics.failing, R"(state="failing")");
  page.Begin("attaches_total", "Tries to attach.").Add(metrics.attaches);
  page.Begin("segments_written_total", "Segments that were sealed.").Add(metrics.archive.sealed);
  page.Begin("write_failures_total", "Segments that could not be written.")
      .Add(metrics.write_failures);
  page.Begin("folder_bytes", "The size on disk of the sealed segments.").Add(metrics.archive.bytes);
  page.Begin("segments_deleted_total", "Segments that a cap has taken from the folder.")
      .Add(metrics.archive.too_old, R"(reason="max_age")")
      .Add(metrics.archive.too_many, R"(reason="max_size")");
  if (!metrics.backends.empty()) AddBackends(metrics, page);
  return page.text;
}

}  // namespace hotwick::daemon
