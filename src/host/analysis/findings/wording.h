#pragma once

// Names and figures as they stand in a sentence. Names are terminal-safe, and of bounded length.

#include <cstdint>
#include <string>
#include <string_view>

#include "host/analysis/amounts.h"
#include "host/analysis/findings/rules.h"

namespace hotwick::analysis::findings {

// "60%"; under 10, "4.5%".
std::string Share(uint64_t part, uint64_t whole);
// From the recording's start, as in "2.5s".
std::string Offset(const Facts& facts, uint64_t time_ns);
// "the CPU", or "the samples" where no interval says that they are of the CPU.
std::string_view Whole(const Facts& facts);

std::string ShortText(std::string_view text);
// These have no namespace.
std::string ShortType(std::string_view name);
std::string ShortMethod(const recording::Frame& frame);
// "Shop.load (Shop.java:20)"
std::string MethodAndLine(const recording::Frame& frame);

// Without a frame, to all of the event's stacks.
Link LinkTo(Event event, const recording::Frame* frame = nullptr);
// None if it is nearly all of the range that is shown.
std::optional<TimeRange> PartOf(const Facts& facts, TimeRange range);

}  // namespace hotwick::analysis::findings
