#include "host/export/sqlite_schema.h"

#include <fmt/core.h>

#include <string_view>

#include "wire/event_kinds.h"

namespace hotwick::exports {
namespace {

// A key has the same name wherever it is, so that joins can say USING. The application id is
// "wick".
constexpr std::string_view kTables = R"(
PRAGMA application_id = 0x7769636b;
PRAGMA user_version = 1;
CREATE TABLE recording (
  host TEXT, tool_version TEXT, start_ns INTEGER, duration_ns INTEGER, from_s REAL, to_s REAL,
  events TEXT, interval_ns INTEGER, alloc_interval_bytes INTEGER, integrity TEXT, problem TEXT);
CREATE TABLE processes (
  process_id INTEGER PRIMARY KEY, pid INTEGER, runtime TEXT, runtime_version TEXT, command TEXT,
  attached INTEGER, cpu_trigger TEXT, charged_cpu_ns INTEGER, notes TEXT);
CREATE TABLE threads (
  thread_id INTEGER PRIMARY KEY, process_id INTEGER REFERENCES processes, pid INTEGER,
  tid INTEGER, thread TEXT);
CREATE TABLE frames (
  frame_id INTEGER PRIMARY KEY, method TEXT, kind TEXT, form TEXT, tier INTEGER, file TEXT,
  line INTEGER, module TEXT, build_id TEXT, address INTEGER);
CREATE TABLE stacks (
  stack_id INTEGER PRIMARY KEY, height INTEGER, leaf TEXT, site TEXT, site_file TEXT,
  site_line INTEGER);
CREATE TABLE stack_frames (
  stack_id INTEGER REFERENCES stacks, depth INTEGER, frame_id INTEGER REFERENCES frames,
  repeated INTEGER, PRIMARY KEY (stack_id, depth)) WITHOUT ROWID;
CREATE TABLE labels (label_set_id INTEGER, key TEXT, value TEXT);
CREATE INDEX labels_by_set ON labels (label_set_id);
CREATE TABLE stack_totals (event TEXT, stack_id INTEGER REFERENCES stacks, weight INTEGER);
CREATE TABLE hot_methods (
  event TEXT, method TEXT, self INTEGER, total INTEGER, self_percent REAL, total_percent REAL);
CREATE TABLE losses (event TEXT, loss TEXT, reason TEXT, weight INTEGER, total INTEGER);
CREATE TABLE heap_sweeps (
  time_ns INTEGER, offset_s REAL, process_id INTEGER REFERENCES processes, collections INTEGER,
  heap_bytes INTEGER);
CREATE TABLE heap_collections (
  time_ns INTEGER, offset_s REAL, process_id INTEGER REFERENCES processes, duration_ns INTEGER,
  generation INTEGER, survived_bytes INTEGER, moved_bytes INTEGER);
CREATE TABLE heap_walks (
  time_ns INTEGER, offset_s REAL, process_id INTEGER REFERENCES processes,
  walk_id INTEGER PRIMARY KEY, pause_ns INTEGER, objects INTEGER, bytes INTEGER, problem TEXT);
CREATE TABLE heap_census (
  walk_id INTEGER REFERENCES heap_walks, name TEXT, objects INTEGER, bytes INTEGER);
)";

constexpr std::string_view kViews = R"(
CREATE VIEW samples AS
  SELECT 'cpu' AS event, time_ns, offset_s, thread_id, stack_id, weight, label_set_id
    FROM cpu
  UNION ALL SELECT 'alloc', time_ns, offset_s, thread_id, stack_id, weight, label_set_id
    FROM alloc
  UNION ALL SELECT 'live', time_ns, offset_s, thread_id, stack_id, live_bytes, label_set_id
    FROM alloc WHERE live_bytes > 0
  UNION ALL SELECT 'wall', time_ns, offset_s, thread_id, stack_id, weight, label_set_id
    FROM wall
  UNION ALL SELECT 'locks', time_ns, offset_s, thread_id, stack_id, weight, label_set_id
    FROM lock
  UNION ALL SELECT 'lock-holders', time_ns, offset_s, thread_id, stack_id, weight, label_set_id
    FROM lock_holder
  UNION ALL SELECT 'exceptions', time_ns, offset_s, thread_id, stack_id, weight, label_set_id
    FROM exception
  UNION ALL SELECT 'probe', time_ns, offset_s, thread_id, stack_id, weight, label_set_id
    FROM hit WHERE stack_id IS NOT NULL;
CREATE VIEW totals AS SELECT event, sum(weight) AS weight FROM stack_totals GROUP BY event;
CREATE VIEW paths AS
  SELECT stack_id, (
    SELECT group_concat(replace(method, ';', ':'), ';') FROM (
      SELECT method FROM stack_frames JOIN frames USING (frame_id)
      WHERE stack_id = stacks.stack_id ORDER BY depth)) AS path
  FROM stacks;
CREATE VIEW hot_sites AS
  SELECT event, site, site_file, site_line, sum(weight) AS weight
  FROM stack_totals JOIN stacks USING (stack_id)
  GROUP BY event, site, site_file, site_line ORDER BY event, sum(weight) DESC;
CREATE VIEW hot_threads AS
  SELECT event, pid, tid, thread, sum(weight) AS weight FROM samples JOIN threads USING (thread_id)
  GROUP BY event, thread_id ORDER BY event, sum(weight) DESC;
CREATE VIEW calls AS
  SELECT event, caller, callee, sum(weight) AS weight FROM (
    SELECT DISTINCT event, weight, total.stack_id, above.method AS caller, below.method AS callee
    FROM stack_totals AS total
    JOIN stack_frames AS call ON call.stack_id = total.stack_id
    JOIN stack_frames AS next ON next.stack_id = call.stack_id AND next.depth = call.depth + 1
    JOIN frames AS above ON above.frame_id = call.frame_id
    JOIN frames AS below ON below.frame_id = next.frame_id)
  GROUP BY event, caller, callee ORDER BY event, sum(weight) DESC;
)";

// The tables of events, and the view of them all.
class EventTables {
 public:
  // `columns` each begin with a comma. `name` is the one that the view shows.
  void Add(std::string_view type, std::string_view columns, std::string_view name) {
    tables_ += fmt::format(
        "CREATE TABLE {} (\n  time_ns INTEGER, offset_s REAL, duration_ns INTEGER,\n"
        "  thread_id INTEGER REFERENCES threads, stack_id INTEGER REFERENCES stacks,\n"
        "  weight INTEGER{}, label_set_id INTEGER);\n",
        type, columns);
    view_ += fmt::format(
        "\n  {}SELECT '{}' AS type, time_ns, offset_s, duration_ns, thread_id, stack_id, weight, "
        "{} AS name, label_set_id FROM {}",
        view_.empty() ? "" : "UNION ALL ", type, name.empty() ? "NULL" : name, type);
  }

  std::string Sql() const { return fmt::format("{}CREATE VIEW events AS{};", tables_, view_); }

 private:
  std::string tables_;
  std::string view_;
};

std::string ColumnsOf(const wire::EventShape& shape) {
  std::string columns;
  for (const std::string_view text : shape.texts) {
    if (!text.empty()) columns += fmt::format(", {} TEXT", text);
  }
  for (const std::string_view number : shape.numbers) {
    if (!number.empty()) columns += fmt::format(", {} INTEGER", number);
  }
  if (&shape == &wire::ShapeOf(wire::EventKind::kWall)) columns += ", idle INTEGER";
  if (&shape == &wire::ShapeOf(wire::EventKind::kLock)) columns += ", waits REAL";
  return columns;
}

}  // namespace

std::string SqliteSchema() {
  EventTables events;
  events.Add("cpu", "", "");
  events.Add("alloc",
             ", name TEXT, size INTEGER, fate TEXT, survived INTEGER, live_bytes INTEGER,\n"
             "  end_ns INTEGER, generation INTEGER, held_by TEXT",
             "name");
  for (const wire::EventShape& shape : wire::kEventShapes) {
    events.Add(shape.type, ColumnsOf(shape), shape.texts[0]);
  }
  return fmt::format("{}{}{}", kTables, events.Sql(), kViews);
}

}  // namespace hotwick::exports
