#include "agent/core/shortfalls.h"

#include <array>
#include <atomic>
#include <string_view>

namespace hotwick::agent {
namespace {

struct Sentence {
  Shortfall shortfall;
  std::string_view text;
};

constexpr auto kSentences = std::to_array<Sentence>({
    {Shortfall::kTimers,
     "Some threads could not get a CPU timer, so their time may show as [unsampled] or under "
     "[unknown caller]; raise the process's `ulimit -i`."},
    {Shortfall::kThreads,
     "The process has too many threads to list, so the youngest are missing from wall time and "
     "from a crash."},
    {Shortfall::kLibraries,
     "The agent's table of libraries filled up, so the code of the rest shows as [unknown]."},
    {Shortfall::kNamedCode,
     "The program has named too much code, so some of it shows as [unknown]."},
    {Shortfall::kHeldStacks,
     "The agent's table of waiting threads' stacks filled up, so some waits may have no stack."},
    {Shortfall::kLockWaits,
     "Too many threads were waiting for locks at once, so some waits are missing."},
    {Shortfall::kCodeLines,
     "Some code has too many lines, so the last that was kept stands for the rest."},
    {Shortfall::kLateEvents,
     "The runtime was slow to turn its events on, as it is when it collects without a break, so "
     "some may be missing."},
    {Shortfall::kThreadNames,
     "Too many named threads were waiting to be started, so some may have only the first 15 bytes "
     "of their names."},
    {Shortfall::kKeptNames,
     "There were too many threads, or classes and methods that can be unloaded, so the ends of "
     "some are missing or have no name."},
    {Shortfall::kCatchers, "Too many exceptions were under way at once, so some have no catcher."},
    {Shortfall::kHeapPaths,
     "The heap has too many types, fields, threads or load contexts, so some paths lack steps or "
     "are missing."},
    {Shortfall::kCodeMap,
     "The process has too many assemblies or too much code, so the map lacks some of it."},
    {Shortfall::kTrackedClasses,
     "There were too many classes to keep track of, so some may be shown as loaded twice, or not "
     "as unloaded."},
    {Shortfall::kTrackedCode,
     "There was too much compiled code to keep track of, so some has no name when it is unloaded."},
    {Shortfall::kTrackedThreads,
     "There were too many threads to keep track of, so some renamings may be missing."},
});

constinit std::atomic<uint32_t> g_reported = 0;

uint32_t BitOf(Shortfall shortfall) { return 1U << static_cast<unsigned>(shortfall); }

}  // namespace

void ReportShortfall(Shortfall shortfall) { g_reported.fetch_or(BitOf(shortfall)); }

bool IsReported(Shortfall shortfall) { return (g_reported.load() & BitOf(shortfall)) != 0; }

void NoteShortfalls(Names& names) {
  for (const Sentence& sentence : kSentences) {
    if (IsReported(sentence.shortfall)) names.Note(sentence.text);
  }
}

void ForgetShortfalls() { g_reported.store(0); }

}  // namespace hotwick::agent
