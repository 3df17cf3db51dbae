#include "agent/core/shortfalls.h"

#include <array>
#include <atomic>
#include <string_view>

namespace hotwick::agent {
namespace {

// By Shortfall.
constexpr auto kSentences = std::to_array<std::string_view>({
    "Some threads could not get a CPU timer, so their time may show as [unsampled] or under "
    "[unknown caller]; raise the process's `ulimit -i`.",
    "The process has too many threads to list, so the youngest are missing from wall time and from "
    "a crash.",
    "The agent's table of libraries filled up, so the code of the rest shows as [unknown].",
    "The program has named too much code, so some of it shows as [unknown].",
    "The agent's table of waiting threads' stacks filled up, so some waits may have no stack.",
    "Too many threads were waiting for locks at once, so some waits are missing.",
    "Some code has too many lines, so the last that was kept stands for the rest.",
});

constinit std::atomic<uint32_t> g_reported = 0;

}  // namespace

void ReportShortfall(Shortfall shortfall) {
  g_reported.fetch_or(1U << static_cast<unsigned>(shortfall));
}

ShortfallNotes::~ShortfallNotes() { g_reported.store(0); }

void ShortfallNotes::Write(Names& names) {
  reported_ |= g_reported.exchange(0);
  for (size_t index = 0; index < kSentences.size(); ++index) {
    if ((reported_ >> index & 1) != 0) names.Note(kSentences[index]);
  }
}

}  // namespace hotwick::agent
