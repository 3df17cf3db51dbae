#pragma once

// Where perf looks for the names of a process's generated code.
//
// For a process in another mount namespace it tries /tmp/perf-N.map there, with the pid that the
// process sees. If it cannot enter, or the process has ended, it reads its own /tmp with the pid
// that it sees itself. A jitdump has the path and the pid that the process sees.

#include <optional>
#include <string>
#include <vector>

#include "host/attach/target.h"
#include "host/os/result.h"
#include "host/recorder/codemap/perf_file.h"

namespace hotwick::recorder {

struct CodeRequest {
  bool follow = false;
  bool force = false;                         // Replace even a file that the process has open.
  std::optional<std::string> jitdump_folder;  // As the process sees it.
};

struct PerfPlaces {
  std::vector<PerfFile> maps;  // The one in our own /tmp comes first.
  std::optional<PerfFile> jitdump;
  std::vector<std::string> replaced;  // The paths at which something is already.

  // Checks that all can be written, and changes nothing.
  static Result<PerfPlaces> Of(const attach::Target& target, const CodeRequest& request);
};

// Whether its code is in a file without a name, for which perf reads no map.
bool MapsCodeTwice(pid_t pid);

}  // namespace hotwick::recorder
