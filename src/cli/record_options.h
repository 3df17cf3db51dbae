#pragma once

// What `record`, `start` and `leaks` share.

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/command.h"
#include "cli/events.h"
#include "host/attach/target.h"
#include "host/os/result.h"
#include "host/recorder/output_file.h"
#include "host/recorder/settings.h"

namespace hotwick::cli {

inline constexpr const char* kDefaultRecording = "hotwick.wick";

// --pid and --name.
class TargetOptions {
 public:
  void Declare(Options& options);

  int count() const { return (pid_ ? 1 : 0) + (name_.empty() ? 0 : 1); }
  Result<attach::Target> Find() const;
  // With --pid, the process need not exist any more.
  Result<pid_t> FindPid() const;

 private:
  std::optional<int64_t> pid_;
  std::string name_;
};

struct OutputPaths {
  std::string recording;
  std::string page;                         // Empty when none is wanted.
  std::vector<std::string> source_folders;  // For the page.

  // `output` is the value of -o. The error is one of usage.
  static Status CheckName(const std::string& output);
  static OutputPaths Named(const std::string& output);

  // Checks that both can be written.
  Result<recorder::OutputFile> Reserve() const;
  Status WritePage() const;
  // Empty for a recording that went to a pipe or a device, and cannot be read back.
  Result<std::string> Summarize(bool json) const;
  // Where the result is, and what to do with it.
  std::string Describe() const;
  // As members of a JSON object.
  std::string JsonFields() const;
};

// --alloc-interval and --gc-detail.
class HeapOptions {
 public:
  // `usual_interval` is the default, as a size.
  explicit HeapOptions(std::string usual_interval) : usual_interval_(std::move(usual_interval)) {}

  void Declare(Options& options);
  // The error is one of usage.
  Result<recorder::HeapSettings> Settings(const Events& events) const;
  bool has_interval() const { return !interval_.empty(); }

 private:
  std::string usual_interval_;
  std::string interval_;
  bool gc_detail_ = false;
};

class RecordOptions {
 public:
  void Declare(Options& options);
  // With other help for -e and -o.
  void Declare(Options& options, const std::string& events_help, const std::string& output_help);

  // The error is one of usage. `extra` is recorded beside those of -e.
  Result<recorder::Settings> Settings(std::optional<analysis::Event> extra = std::nullopt) const;
  bool has_output() const { return !output_.empty(); }
  OutputPaths Paths() const;

 private:
  std::string events_ = "cpu";
  std::optional<std::chrono::nanoseconds> interval_;
  std::optional<std::chrono::nanoseconds> duration_;
  std::optional<int64_t> max_depth_;
  std::string output_;
  std::vector<std::string> source_folders_;
  std::string trigger_ = "auto";
  bool recompile_ = false;
  HeapOptions heap_{"512k"};
};

// As in "process 4242 (hotspot 21.0.4)".
std::string DescribeTarget(const attach::Target& target);

}  // namespace hotwick::cli
