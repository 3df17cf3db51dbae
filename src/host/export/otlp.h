#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/analysis/events.h"
#include "host/analysis/filter.h"
#include "host/os/result.h"
#include "host/recording/recording.h"

namespace hotwick::exports {

struct OtlpOptions {
  // Without any, all that were recorded and have stacks.
  std::vector<analysis::Event> events;
  analysis::Filter applied;  // That the recording went through.
  // Attributes for the resource of every process. One replaces ours that has its key.
  std::map<std::string, std::string> resource;
  // 16 bytes, or none. Only for a recording of one process and one event.
  std::string profile_id;
};

// A ProfilesData of opentelemetry-proto 1.11.0, with a profile for each process and event. The same
// bytes are an ExportProfilesServiceRequest. It fails if they are more than protobuf allows.
Result<std::string> EncodeOtlp(const recording::Recording& recording, const OtlpOptions& options);

}  // namespace hotwick::exports
