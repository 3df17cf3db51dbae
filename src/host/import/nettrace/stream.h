#pragma once

// Finds the blocks of a trace: FastSerialization's objects up to version 5, and plain ones from 6.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "host/import/nettrace/cursor.h"
#include "host/import/nettrace/event.h"
#include "host/os/result.h"

namespace hotwick::imports::nettrace {

inline constexpr std::string_view kMagic = "Nettrace";

struct Outcome {
  Header header;
  uint64_t dropped = 0;      // Events that were numbered, and are not in the file.
  bool ended = false;        // As a whole file does.
  std::optional<Flaw> flaw;  // The first.
  const char* stopped_at = nullptr;
};

// Visits all events in the file's order, which is that of time only for each writer. It goes on
// after a flaw where it can, and fails only on a version that it does not know.
Result<Outcome> ReadEvents(std::string_view file, const std::string& name, const Visitor& visit);

}  // namespace hotwick::imports::nettrace
