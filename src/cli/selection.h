#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "host/analysis/events.h"
#include "host/analysis/filter.h"
#include "host/recording/recording.h"

namespace hotwick::cli {

// The arguments that choose a file and some of its samples.
class Selection {
 public:
  void Declare(Options& options);
  // All but the file, which is then chosen with Of.
  void DeclareFilters(Options& options);
  Selection Of(const std::string& path) const;
  // Fails on wrong usage.
  Status Check() const;
  // Warns on stderr if a part of the file is missing, or if no sample is left. `follow_holders` is
  // as in Filter.
  Result<recording::Recording> Load(bool follow_holders = false) const;

  // Those that -e names; none without it.
  std::vector<analysis::Event> Events() const;
  // Whether views are to tell lines apart.
  bool lines() const { return lines_; }
  const std::string& path() const { return path_; }
  analysis::Filter MakeFilter() const;
  // The filters as options; empty if there are none.
  std::string Describe() const;

 private:
  std::string path_;
  std::string event_;
  std::optional<std::chrono::nanoseconds> from_;
  std::optional<std::chrono::nanoseconds> to_;
  std::optional<int64_t> pid_;
  analysis::Filter globs_;
  bool lines_ = false;
  bool debuginfod_ = false;
};

}  // namespace hotwick::cli
