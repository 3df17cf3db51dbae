#include "host/push/clickhouse/survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <tuple>
#include <utility>

#include "base/clock.h"
#include "host/analysis/amounts.h"
#include "host/push/clickhouse/schema.h"
#include "host/recording/process_labels.h"
#include "host/store/merging.h"

namespace hotwick::push::clickhouse {
namespace {

using analysis::Many;
using base::kNsPerMs;

std::string LabelValue(std::string_view key) {
  return fmt::format("label_values[indexOf(label_keys, {})]", Text(key));
}

// The segments of one attach.
struct Run {
  static constexpr std::string_view kColumns =
      "any(service), any(host), any(pid), any(runtime), any(runtime_version), any(events), "
      "any(interval_ns), "
      "any(alloc_interval), min(start_ms), max(end_ms), count(), min(sequence), max(sequence), "
      "countIf(whole = 0), sum(cpu_ns), argMax(notes, sequence), groupArrayArray(dropped_reasons), "
      "groupArrayArray(dropped_counts)";

  explicit Run(RowReader& row) {
    row.Read(service, host, pid, runtime, runtime_version, events, interval_ns, alloc_interval,
             start_ms, end_ms, segments, first, last, cut, cpu_ns, notes, dropped_reasons,
             dropped_counts);
    recording::Require(dropped_reasons.size() == dropped_counts.size());
  }

  // The runtime's timeline stays on its host.
  recording::Settings Settings() const {
    const auto has = [&](std::string_view event) { return std::ranges::count(events, event) != 0; };
    recording::Settings settings{
        .interval_ns = interval_ns, .cpu = has("cpu"), .alloc_interval_bytes = alloc_interval};
    if (has("wall")) settings.groups.Add(recording::EventGroup::kWall);
    if (has("locks")) settings.groups.Add(recording::EventGroup::kLocks);
    if (has("exceptions")) settings.groups.Add(recording::EventGroup::kExceptions);
    return settings;
  }

  std::string service;
  std::string host;
  std::string runtime;
  std::string runtime_version;
  std::vector<std::string> events;
  std::vector<std::string> notes;
  std::vector<std::string> dropped_reasons;
  std::vector<uint64_t> dropped_counts;
  uint64_t interval_ns = 0;
  uint64_t alloc_interval = 0;
  uint64_t start_ms = 0;
  uint64_t end_ms = 0;
  uint64_t segments = 0;
  uint64_t cut = 0;
  uint64_t cpu_ns = 0;
  uint32_t pid = 0;
  uint32_t first = 0;
  uint32_t last = 0;
};

struct Totals {
  void Add(const Run& run) {
    services.insert(run.service);
    hosts.insert(run.host);
    runtimes.insert(run.runtime);
    versions.insert(run.runtime_version);
    intervals_ns.insert(run.interval_ns);
    notes.insert(run.notes.begin(), run.notes.end());
    store::WidenSettings(run.Settings(), settings);
    start_ms = std::min(start_ms, run.start_ms);
    end_ms = std::max(end_ms, run.end_ms);
    segments += run.segments;
    const auto [owner, added] = owners.try_emplace({run.service, run.host, run.pid}, runs.size());
    if (added) runs.emplace_back();
    runs[owner->second].push_back({run.start_ms * kNsPerMs, run.end_ms * kNsPerMs, run.first,
                                   run.last, run.segments, run.cut});
    process.cpu_ns += run.cpu_ns;
    for (size_t at = 0; at < run.dropped_counts.size(); ++at) {
      process.dropped[run.dropped_reasons[at]] += run.dropped_counts[at];
    }
  }

  void Fill(recording::Recording& all) {
    const auto name = [](const std::set<std::string>& names, std::string_view many) {
      return names.size() == 1 ? *names.begin() : fmt::format("{} {}", names.size(), many);
    };
    all.summed = true;
    all.settings = settings;
    all.settings.host = name(hosts, "hosts");
    all.settings.start_ns = start_ms * kNsPerMs;
    all.end_ns = std::max(start_ms, end_ms) * kNsPerMs;
    process.runtime = runtimes.size() == 1 ? *runtimes.begin() : "HotSpot and .NET";
    process.runtime_version = versions.size() == 1 ? *versions.begin() : "";
    process.attached = true;
    // In words, as the page would quote a text with a space.
    std::istringstream title(name(services, "services") + " on " + all.settings.host);
    for (std::string word; title >> word;) process.command.push_back(word);
    if (services.size() == 1) process.labels[recording::kServiceLabel] = *services.begin();
    process.notes = store::NoteShortfalls(runs, intervals_ns.size() > 1, settings.interval_ns);
    process.notes.insert(
        process.notes.begin(),
        fmt::format("Summed from {}, {} to {}.", Many(segments, "segment", "segments"),
                    store::SpellTime(all.settings.start_ns), store::SpellTime(all.end_ns)));
    for (const std::string& note : notes) store::AddNote(note, process);
    all.processes = {process};
  }

  std::set<std::string> services;
  std::set<std::string> hosts;
  std::set<std::string> runtimes;
  std::set<std::string> versions;
  std::set<std::string> notes;
  std::set<uint64_t> intervals_ns;
  std::map<std::tuple<std::string, std::string, uint32_t>,
           size_t> owners;  // Indexes of `runs`.
  std::vector<std::vector<store::RunSpan>> runs;
  recording::Settings settings{.cpu = false};
  recording::Process process;
  uint64_t start_ms = UINT64_MAX;
  uint64_t end_ms = 0;
  uint64_t segments = 0;
};

// The commonest values of an expression, among the segments that a query finds.
std::string ListValues(Database& database, std::string_view expression, const store::Query& query) {
  std::string list;
  const Status read = database.Select(
      fmt::format("SELECT {} AS v FROM {} WHERE {} GROUP BY v ORDER BY count() DESC, v LIMIT 12",
                  expression, database.Table(kSegments.name), ConditionOf(query)),
      [&](RowReader& row) {
        std::string value;
        row.Read(value);
        list += fmt::format("{}'{}'", list.empty() ? "" : ", ", value);
      });
  return read ? list : "";
}

std::string TellWhatThereIs(Database& database, store::Query query) {
  const std::vector<store::Condition> where = std::exchange(query.where, {});
  if (!where.empty()) {
    const std::string values = ListValues(database, LabelValue(where.back().key), query);
    if (!values.empty()) return fmt::format("{} has {}", where.back().key, values);
  }
  query.service.reset();
  const std::string services = ListValues(database, "service", query);
  if (!services.empty()) return "the services are " + services;
  return "widen --from, or wait for a daemon's first segment to end";
}

}  // namespace

std::string ConditionOf(const store::Query& query) {
  std::string sql = fmt::format("end_ms >= {}", query.from_ns.value_or(0) / kNsPerMs);
  if (query.to_ns) sql += fmt::format(" AND end_ms < {}", *query.to_ns / kNsPerMs);
  if (query.service) sql += " AND service = " + Text(*query.service);
  std::map<std::string, std::vector<std::string>> choices;
  for (const auto& [key, value, negated] : query.where) {
    if (negated) sql += fmt::format(" AND {} != {}", LabelValue(key), Text(value));
    if (!negated) choices[key].push_back(fmt::format("{} = {}", LabelValue(key), Text(value)));
  }
  for (const auto& [key, equations] : choices)
    sql += fmt::format(" AND ({})", fmt::join(equations, " OR "));
  return sql;
}

Result<std::set<std::string>> Survey(Database& database, const store::Query& query,
                                     recording::Recording& all) {
  Totals totals;
  const Status read =
      database.Select(fmt::format("SELECT {} FROM {} FINAL WHERE {} GROUP BY run", Run::kColumns,
                                  database.Table(kSegments.name), ConditionOf(query)),
                      [&](RowReader& row) { totals.Add(Run(row)); });
  if (!read) return read.error();
  if (totals.services.empty()) {
    return Fail("{} has nothing for {}: {}", database.url(), query.Describe(),
                TellWhatThereIs(database, query));
  }
  totals.Fill(all);
  return totals.services;
}

}  // namespace hotwick::push::clickhouse
