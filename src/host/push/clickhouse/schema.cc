#include "host/push/clickhouse/schema.h"

#include <cstdlib>
#include <sstream>
#include <vector>

#include "base/clock.h"

namespace hotwick::push::clickhouse {
namespace {

constexpr uint32_t kUsualRetentionDays = 30;
constexpr Table kSetup{
    "setup", "version UInt32\nwritten_ns UInt64\nretention_days UInt32\ncluster_name String"};

// The table that holds this server's rows.
std::string LocalName(const Table& table, const Setup& setup) {
  return std::string(table.name) + (setup.cluster.empty() ? "" : "_local");
}

// A name outlives the rows that use it, whatever the server's time zone.
uint32_t DaysKept(const Table& table, const Setup& setup) {
  return setup.retention_days + (table.name == kSegments.name ? 1 : 3);
}

std::string Create(const Database& database, std::string_view name, const Table& table,
                   std::string_view engine) {
  std::string columns;
  for (const char letter : table.columns) columns += letter == '\n' ? ", " : std::string(1, letter);
  return fmt::format("CREATE TABLE IF NOT EXISTS {} ({}) ENGINE = {}", database.Table(name),
                     columns, engine);
}

std::vector<std::string> Statements(const Database& database, const Setup& setup, bool has_ttl) {
  std::vector<std::string> all{fmt::format("CREATE DATABASE IF NOT EXISTS `{}`", database.name())};
  for (const Table& table : {kSegments, kStacks, kFrames, kContexts}) {
    const bool is_main = table.name == kSegments.name;
    const std::string local = LocalName(table, setup);
    all.push_back(Create(
        database, local, table,
        is_main
            ? "ReplacingMergeTree() PARTITION BY day ORDER BY (service, end_ms, run, sequence) "
              "SETTINGS index_granularity = 256"
            : "ReplacingMergeTree(day) ORDER BY (service, id) SETTINGS index_granularity = 1024"));
    if (has_ttl) {
      all.push_back(fmt::format("ALTER TABLE {} MODIFY TTL day + INTERVAL {} DAY",
                                database.Table(local), DaysKept(table, setup)));
    }
    if (setup.cluster.empty()) continue;
    // Copies of a row meet on one shard.
    all.push_back(Create(database, table.name, table,
                         fmt::format("Distributed('{}', '{}', '{}', {})", setup.cluster,
                                     database.name(), local, is_main ? "run" : "id")));
  }
  all.push_back(Create(database, kSetup.name, kSetup, "MergeTree() ORDER BY written_ns"));
  return all;
}

Result<bool> HasTtl(Database& database) {
  constexpr int kFirstWithTtl = 20;
  std::string version;
  const Status read =
      database.Select("SELECT version()", [&](RowReader& row) { row.Read(version); });
  if (!read) return read.error();
  return std::strtol(version.c_str(), nullptr, 10) >= kFirstWithTtl;
}

Status CheckCluster(Database& database, const std::string& cluster) {
  std::string others;
  if (cluster.empty()) return {};
  bool found = false;
  Status read =
      database.Select("SELECT DISTINCT cluster FROM system.clusters", [&](RowReader& row) {
        std::string name;
        row.Read(name);
        found = found || name == cluster;
        others += (others.empty() ? ", only " : ", ") + name;
      });
  if (!read || found) return read;
  return Fail("{} has no cluster '{}'{}: add it to its remote_servers", database.url(), cluster,
              others);
}

}  // namespace

std::string Table::ColumnNames() const {
  std::string names;
  std::istringstream lines{std::string(columns)};
  for (std::string line; std::getline(lines, line);) {
    names.append(names.empty() ? "" : ", ").append(line.substr(0, line.find(' ')));
  }
  return names;
}

Result<Setup> ReadSetup(Database& database) {
  Setup setup{.version = 0};
  const Status read = database.Select(
      fmt::format("SELECT {} FROM {} ORDER BY written_ns DESC LIMIT 1", kSetup.ColumnNames(),
                  database.Table(kSetup.name)),
      [&](RowReader& row) {
        row.Read(setup.version, setup.written_ns, setup.retention_days, setup.cluster);
      });
  if (!read && read.error().error_number != ENOENT) return read.error();
  if (setup.version == 0) {
    return Error{
        fmt::format(
            "{} has no tables of hotwick in the database {}: make them with `hotwick fleet init`",
            database.url(), database.name()),
        ENOENT};
  }
  if (setup.version == kSchemaVersion) return setup;
  return Fail("the database {} has schema {}, and this hotwick knows {}: upgrade hotwick",
              database.name(), setup.version, kSchemaVersion);
}

Result<bool> CreateSchema(Database& database, const std::string& cluster,
                          std::optional<uint32_t> retention_days) {
  const Result<Setup> before = ReadSetup(database);
  if (!before && before.error().error_number != ENOENT) return before.error();
  if (before && before->cluster != cluster) {
    return Fail(
        "the database {} at {} was made {}: repeat that, or choose another --database",
        database.name(), database.url(),
        before->cluster.empty() ? "without --cluster" : "with --cluster " + before->cluster);
  }
  if (Status known = CheckCluster(database, cluster); !known) return known.error();
  Result<bool> has_ttl = HasTtl(database);
  if (!has_ttl) return has_ttl;
  const Setup setup{kSchemaVersion, base::UnixNs(),
                    retention_days.value_or(before ? before->retention_days : kUsualRetentionDays),
                    cluster};
  for (const std::string& statement : Statements(database, setup, *has_ttl)) {
    if (Status done = database.Execute(statement); !done) return done.error();
  }
  RowWriter row;
  row.Add(setup.version, setup.written_ns, setup.retention_days, setup.cluster);
  if (Status added = database.Insert(kSetup.name, kSetup.ColumnNames(), row); !added)
    return added.error();
  return has_ttl;
}

Status CheckShards(Database& database) {
  Status read =
      database.Execute(fmt::format("SELECT count() FROM {}", database.Table(kContexts.name)));
  if (read) return read;
  return Fail("not every shard is ready, so give a --url for each server of the cluster; {}",
              read.error().message);
}

Result<size_t> Expire(Database& database) {
  const Result<Setup> setup = ReadSetup(database);
  if (!setup) return setup.error();
  const auto is_old = [&](const Table& table) {
    return fmt::format("day <= toDate(toUInt16({}))",
                       base::UnixNs() / base::kNsPerMs / kMsPerDay - DaysKept(table, *setup));
  };
  const std::string segments = database.Table(LocalName(kSegments, *setup));
  std::vector<std::string> statements;
  const Status listed = database.Select(
      fmt::format("SELECT DISTINCT toYYYYMMDD(day) FROM {} WHERE {}", segments, is_old(kSegments)),
      [&](RowReader& row) {
        uint32_t day = 0;
        row.Read(day);
        statements.push_back(fmt::format("ALTER TABLE {} DROP PARTITION ID '{}'", segments, day));
      });
  if (!listed) return listed.error();
  const size_t days = statements.size();
  for (const Table& table : {kStacks, kFrames, kContexts}) {
    statements.push_back(fmt::format("ALTER TABLE {} DELETE WHERE {}",
                                     database.Table(LocalName(table, *setup)), is_old(table)));
  }
  for (const std::string& statement : statements) {
    if (Status done = database.Execute(statement); !done) return done.error();
  }
  return days;
}

}  // namespace hotwick::push::clickhouse
