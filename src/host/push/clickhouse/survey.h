#pragma once

#include <set>
#include <string>

#include "host/os/result.h"
#include "host/push/clickhouse/database.h"
#include "host/recording/recording.h"
#include "host/store/query.h"

namespace hotwick::push::clickhouse {

// The condition on `segments`. A segment belongs to the range in which it ends.
std::string ConditionOf(const store::Query& query);

// Gives `all` its settings, its end, and one process that stands for all those that the query
// finds. Returns their services. It fails if there are none, and then tells what there is.
Result<std::set<std::string>> Survey(Database& database, const store::Query& query,
                                     recording::Recording& all);

}  // namespace hotwick::push::clickhouse
