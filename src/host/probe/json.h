#pragma once

// The lines of --json. A recording keeps the details, which are the members that its events have no
// place for, and come here without braces.

#include <cstdint>
#include <string>
#include <string_view>

#include "host/probe/model.h"

namespace hotwick::probe {

// A log line, with its values filled in.
std::string FillTemplate(const Template& text, const Hit& hit);

std::string HitDetails(const Request& request, const Hit& hit);
std::string SummaryDetails(const Request& request, const Site& site);

// `stack` is the hit's StackElements, which are worth keeping for the next.
std::string HitLine(const Request& request, const Hit& hit, std::string_view stack);
std::string StackElements(const Hit& hit);
std::string SummaryLine(std::string_view type, const Request& request, uint32_t pid,
                        const Site& site);

// The command's name.
std::string_view NameOf(wire::ProbeKind kind);

}  // namespace hotwick::probe
