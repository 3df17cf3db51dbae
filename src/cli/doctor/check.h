#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/os/result.h"

namespace hotwick::cli::doctor {

struct Check {
  enum class State : uint8_t {
    kOk,
    kLimited,  // A recording works, but lacks something.
    kBroken,   // A recording would be refused, or useless.
  };

  std::string name;
  State state = State::kOk;
  std::string message;
  std::string command;  // For a shell. Empty when none would mend it.
};

using Checks = std::vector<Check>;

// An error already names its cause and the next step.
inline Check CheckOf(std::string name, const Status& status, std::string if_fine) {
  if (status) return {std::move(name), Check::State::kOk, std::move(if_fine)};
  return {std::move(name), Check::State::kBroken, status.error().message};
}

}  // namespace hotwick::cli::doctor
