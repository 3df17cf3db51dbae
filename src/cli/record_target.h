#pragma once

// What `record` and `leaks` share: a target that is launched or attached to, and recorded at once.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"
#include "cli/record_options.h"

namespace hotwick::cli {

struct RecordJob {
  recorder::Settings settings;
  OutputPaths paths;
  std::string notice;  // For stderr, as the recording starts; none if it is empty.
  // Runs once the files are whole. What it gives goes to stdout, after all of a launched command's
  // own output.
  std::function<Result<std::string>()> conclude;
};

class RecordTarget {
 public:
  // In the order of --help.
  void Declare(Options& options) { running_.Declare(options); }
  void DeclareOnly(Options& options);
  void DeclareCommand(Options& options);

  // The error is one of usage, of the command `name`.
  Status Check(std::string_view name) const;
  bool launches() const { return !command_.empty(); }
  const TargetOptions& running() const { return running_; }
  const std::string& only() const { return only_; }
  const std::vector<std::string>& command() const { return command_; }
  // Returns the exit code.
  int Record(RecordJob job) const;

 private:
  int Attach(const RecordJob& job) const;
  int Launch(const RecordJob& job) const;

  TargetOptions running_;
  std::string only_;
  std::vector<std::string> command_;
};

}  // namespace hotwick::cli
