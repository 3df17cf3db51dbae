#pragma once

// The options that choose among what daemons have recorded. Errors are of usage.

#include <string>
#include <vector>

#include "cli/command.h"
#include "host/store/query.h"

namespace hotwick::cli {

// As they were typed; each may be empty.
struct QueryWords {
  std::string from;
  std::string to;
  std::vector<std::string> where;

  bool empty() const { return from.empty() && to.empty() && where.empty(); }
  // `prefix` begins the options' names, as "--" does.
  Result<store::Query> Parse(const std::string& prefix, uint64_t now_ns) const;
};

// What `diff` compares a query with.
class BaselineOptions {
 public:
  void Declare(Options& options);
  bool given() const { return !words_.empty(); }

  // `after`, with what the options change. Without any, it has the opposite of its last condition,
  // or else is as long and ends where that begins.
  Result<store::Query> Of(const store::Query& after, uint64_t now_ns) const;

 private:
  QueryWords words_;
};

}  // namespace hotwick::cli
