#pragma once

#include <string>

namespace hotwick::exports {

// The SQL that makes the tables and views of docs/sqlite.md. A table of events begins with
// time_ns, offset_s, duration_ns, thread_id, stack_id and weight. That of a timed kind goes on with
// the texts and then the numbers that its shape names.
std::string SqliteSchema();

}  // namespace hotwick::exports
