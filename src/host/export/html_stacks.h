#pragma once

#include <cstdint>
#include <span>

#include "host/analysis/filter.h"
#include "host/export/html_numbers.h"
#include "host/export/html_tables.h"
#include "host/recording/recording.h"

namespace hotwick::exports {

// The samples of one event, in time order.
struct HtmlSamples {
  std::span<const recording::CpuSample> samples;
  // Each of these is empty, or has one for each sample.
  std::span<const uint32_t> tags;
  std::span<const uint64_t> durations_ns;
  // More samples than this are summed by slices of time, which keeps the page small.
  size_t most_exact = 20'000'000;
};

// The JSON of `Stacks` in web/src/profile/payload.ts. Its times count from the start of `range`.
void WriteHtmlStacks(const recording::Recording& recording, const HtmlTables& tables,
                     const HtmlSamples& event, analysis::TimeRange range, const html::Sink& sink);

}  // namespace hotwick::exports
