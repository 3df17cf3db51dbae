#pragma once

// The lines that the screen and the snapshots share. All are safe on a terminal.

#include <cstddef>
#include <string>
#include <string_view>

#include "cli/top/window.h"

namespace hotwick::cli::top {

std::string DescribeProcesses(const Summary& summary, size_t columns);
// As in "cpu, last 10.0s: 1.00 cores, 1,000 samples at 10ms, 3 threads".
std::string DescribeWindow(const Summary& summary);
std::string DescribeLost(const Summary& summary);
// Empty when there are enough samples.
std::string DescribeShortage(const Summary& summary);

// A heading and the rows below it. With several processes, each row has its pid.
std::string MethodHeading(const Summary& summary, const Query& query);
std::string MethodLine(const Summary& summary, const Row& method, size_t columns);
std::string ThreadHeading(const Summary& summary, size_t columns, std::string_view remark = "");
std::string ThreadLine(const Summary& summary, const Row& thread, size_t columns);

}  // namespace hotwick::cli::top
