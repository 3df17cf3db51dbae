#pragma once

// What the texts about all events share.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/views/screen.h"
#include "host/analysis/amounts.h"
#include "host/recording/recording.h"

namespace hotwick::cli {

enum class Detail : uint8_t { kSummary, kBrief, kFull };

// The count of values that a plot should have.
inline constexpr size_t kPlotColumns = 40;

template <typename T>
std::span<const T> First(const std::vector<T>& values, size_t count) {
  return std::span(values).first(std::min(count, values.size()));
}

std::string Count(uint64_t count, std::string_view one, std::string_view many);
using analysis::Time;
// " in 2s", or nothing for an imported file that has no length.
std::string During(uint64_t length_ns);
std::string Percent(uint64_t part, uint64_t whole);
// A bar for each, from 0 to the highest. There must be some.
std::string Plot(const std::vector<uint64_t>& values);

// Its runtime and as much of its command as fits.
std::string DescribeProcess(const recording::Process& process, size_t columns);
void ShowProcess(const recording::Process& process, Screen& screen);
// The first few.
void ShowProcesses(const recording::Recording& recording, Screen& screen);

// The processes' notes, each once, and whether the file is partial.
void ShowNotes(const recording::Recording& recording, Screen& screen);

}  // namespace hotwick::cli
