#pragma once

#include <cstddef>
#include <string>

#include "host/daemon/candidate.h"
#include "host/recording/model.h"

namespace hotwick::daemon {

inline constexpr size_t kMostLabels = 32;
inline constexpr size_t kMostLabelBytes = 256;  // Of a key, and of a value.

// Of every process here: the host's name, then our own OTEL_RESOURCE_ATTRIBUTES, then `configured`.
recording::LabelSet HostLabels(const std::string& host, const os::Environment& ours,
                               const recording::LabelSet& configured);

// The rule's labels win over the host's, those over what we can see, and that over what the process
// says. `program` is its service, if nothing else names one.
recording::LabelSet LabelsOf(const Candidate& candidate, const std::string& program,
                             const recording::LabelSet& of_host, const Rule& rule);

}  // namespace hotwick::daemon
