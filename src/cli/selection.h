#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/fleet/database_options.h"
#include "cli/query_options.h"
#include "host/analysis/events.h"
#include "host/analysis/filter.h"
#include "host/recording/recording.h"

namespace hotwick::cli {

// The arguments that choose a file, a part of a daemon's folder or a part of a fleet, and some of
// its samples.
class Selection {
 public:
  explicit Selection(Source source);

  void Declare(Options& options);
  // All but the path, which is then chosen with Of.
  void DeclareFilters(Options& options);
  Selection Of(const std::string& path) const;
  // After Check, and of a folder or a fleet: what to compare it with. Fails on wrong usage.
  Result<Selection> Baseline(const BaselineOptions& baseline) const;
  // Fails on wrong usage. The rest comes after it.
  Status Check();
  // Warns on stderr if a part of the file is missing, or if no sample is left. `follow_holders` is
  // as in Filter.
  Result<recording::Recording> Load(bool follow_holders = false) const;

  // Those that -e names; none without it.
  std::vector<analysis::Event> Events() const;
  // Whether views are to tell lines apart.
  bool lines() const { return lines_; }
  bool is_file() const { return !query_; }
  const std::string& path() const { return path_; }
  // The path; and the query, if there is one.
  std::string Title() const;
  analysis::Filter MakeFilter() const;
  // The filters as options; empty if there are none.
  std::string Describe() const;

 private:
  Status ReadOffsets();
  Status ReadQuery();
  Result<recording::Recording> Read() const;

  Source source_;
  uint64_t now_ns_;
  std::string path_;
  DatabaseOptions database_;
  std::string event_;
  std::string service_;
  QueryWords words_;
  std::optional<store::Query> query_;  // Unless it is a file.
  std::optional<uint64_t> from_ns_;    // Of a file.
  std::optional<uint64_t> to_ns_;
  std::optional<int64_t> pid_;
  analysis::Filter globs_;
  bool lines_ = false;
  bool debuginfod_ = false;
};

}  // namespace hotwick::cli
