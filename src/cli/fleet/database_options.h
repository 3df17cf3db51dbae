#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "host/push/backend.h"
#include "host/push/endpoint.h"

namespace hotwick::cli {

// How to reach ClickHouse.
class DatabaseOptions {
 public:
  void Declare(Options& options, const std::string& more_on_url = {});
  // Fails on wrong usage.
  Status Check() const;

  // After Check, at least one.
  std::vector<push::Endpoint> Endpoints() const;
  const std::string& name() const { return name_; }

 private:
  std::vector<std::string> urls_;
  std::string name_ = push::kDefaultDatabase;
  push::Endpoint shared_;
};

}  // namespace hotwick::cli
