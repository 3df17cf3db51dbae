#pragma once

// The tables of docs/fleet.md. All of the SQL runs on ClickHouse 18.16 and on current releases.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "host/os/result.h"
#include "host/push/clickhouse/database.h"

namespace hotwick::push::clickhouse {

inline constexpr uint32_t kSchemaVersion = 1;
inline constexpr uint64_t kMsPerDay = uint64_t{24} * 3600 * 1000;

struct Table {
  std::string_view name;
  std::string_view columns;  // Each is a name and a type, on a line of its own.

  // As an INSERT lists them.
  std::string ColumnNames() const;
};

// A row is a whole segment, so it arrives whole or not at all, and its copies have its key. The
// numbers of the events are those of analysis::Event.
inline constexpr Table kSegments{"segments", R"(day Date
service String
end_ms UInt64
run UInt64
sequence UInt32
start_ms UInt64
host String
pid UInt32
label_keys Array(String)
label_values Array(String)
runtime String
runtime_version String
events Array(String)
interval_ns UInt64
alloc_interval UInt64
whole UInt8
cpu_ns UInt64
notes Array(String)
dropped_reasons Array(String)
dropped_counts Array(UInt64)
sum_event Array(Enum8('cpu' = 0, 'alloc' = 1, 'wall' = 3, 'locks' = 4, 'lock-holders' = 5, 'exceptions' = 6))
sum_stack Array(UInt64)
sum_context Array(UInt64)
sum_weight Array(UInt64)
sum_samples Array(UInt32)
sum_count Array(UInt64)
sum_longest Array(UInt64))"};

// The other three are dictionaries. An id is a hash of the rest, and `day` is its last use.
inline constexpr Table kStacks{"stacks", R"(day Date
service String
id UInt64
frames Array(UInt64))"};

inline constexpr Table kFrames{"frames", R"(day Date
service String
id UInt64
name String
file String
line UInt32
kind UInt8
form UInt8
tier UInt8
unnamed UInt8
inexact UInt8
module String
build_id String
address UInt64)"};

inline constexpr Table kContexts{"contexts", R"(day Date
service String
id UInt64
event String
thread String
texts Array(String)
label_keys Array(String)
label_values Array(String))"};

// What `fleet init` was told. Each server has its own copy.
struct Setup {
  uint32_t version = kSchemaVersion;
  uint64_t written_ns = 0;
  uint32_t retention_days = 0;
  std::string cluster;  // Empty for a single server.
};

// It fails unless the schema is there, and is ours.
Result<Setup> ReadSetup(Database& database);

// Makes what is missing on this server, and may be repeated. It tells whether the server deletes
// old rows by itself. Without a retention, it keeps the one that is set.
Result<bool> CreateSchema(Database& database, const std::string& cluster,
                          std::optional<uint32_t> retention_days);
// That each shard has its tables.
Status CheckShards(Database& database);

// Deletes this server's rows that are past the retention, and gives the number of whole days.
Result<size_t> Expire(Database& database);

}  // namespace hotwick::push::clickhouse
