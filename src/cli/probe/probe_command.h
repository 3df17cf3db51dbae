#pragma once

// What the five probe commands share.

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "cli/command.h"
#include "cli/probe/style.h"
#include "cli/record_target.h"
#include "host/probe/model.h"

namespace hotwick::cli {

class ProbeCommand : public Command {
 public:
  void Declare(Options& options) final;
  int Run() final;

 protected:
  explicit ProbeCommand(wire::ProbeKind kind) : kind_(kind) {}

  virtual void DeclareOwn(Options& options) = 0;
  // Adds the command's own arguments to the rest. The error is one of usage.
  virtual Status Complete(probe::Request& request, ProbeStyle& style) const = 0;

 private:
  Status Fill(probe::Request& request, ProbeStyle& style) const;
  Status CheckOptions() const;

  wire::ProbeKind kind_;
  RecordTarget target_;
  std::optional<std::chrono::nanoseconds> duration_;
  std::optional<int64_t> limit_;
  std::optional<int64_t> rate_;
  std::optional<int64_t> stack_;
  std::string when_;
  std::string max_cost_ = "25%";
  std::string output_;
  bool json_ = false;
  bool full_ = false;
  bool wait_ = false;
  bool debug_ = false;
};

}  // namespace hotwick::cli
