#pragma once

#include <vector>

#include "host/analysis/events.h"
#include "host/os/result.h"
#include "host/push/clickhouse/database.h"
#include "host/recording/recording.h"
#include "host/store/query.h"

namespace hotwick::push::clickhouse {

// Has the database sum what the query finds, and makes a recording of that. Without `events` it has
// all of them.
Result<recording::Recording> ReadFleet(Database& database, const store::Query& query,
                                       const std::vector<analysis::Event>& events);

}  // namespace hotwick::push::clickhouse
