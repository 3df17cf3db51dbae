#pragma once

// What can be said of a process's end from outside, and no more.

#include <optional>
#include <string>
#include <string_view>

#include "host/recorder/crashes/exit_status.h"

namespace hotwick::recorder {

struct Evidence {
  std::optional<ExitStatus> status;
  std::optional<bool> met_oom_killer;  // As MemoryWatch says.
  bool end_was_asked = false;          // We saw a Ctrl-C or a SIGTERM for the launched command.
};

struct Verdict {
  std::string name;
  std::string_view cause;
  std::string evidence;  // Sentences.
};

// Of a process that has ended without a word from its agent. None if that was no crash.
std::optional<Verdict> Judge(const Evidence& evidence);

}  // namespace hotwick::recorder
