#pragma once

#include <string_view>

#include "agent/coreclr/probes/weave_metadata.h"
#include "agent/coreclr/probes/weave_method.h"

namespace hotwick::agent::coreclr {

// WeaveMethod's part for inject: it finds the constant, or the exception's constructor.
std::string_view WeavePlannedFault(const WeaveRequest& request, ModuleImage& image,
                                   WovenMetadata& metadata, bool is_async,
                                   rewrite::il::WovenBody& out);

}  // namespace hotwick::agent::coreclr
