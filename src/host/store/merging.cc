#include "host/store/merging.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "host/analysis/amounts.h"
#include "host/recording/reader.h"

namespace hotwick::store {

bool IsFull(const recording::Assembler& assembler) {
  constexpr size_t kPerName = 320;  // Roughly, with its texts and its place in a table.
  constexpr size_t kPerNode = 24;
  const recording::Recording& all = assembler.recording();
  return (all.frames.size() + all.threads.size()) * kPerName + all.stacks.size() * kPerNode +
             all.samples.size() * sizeof(recording::CpuSample) +
             all.allocations.size() * sizeof(recording::Allocation) +
             all.events.size() * sizeof(recording::TimedEvent) + assembler.text_memory() >
         recording::kMemoryLimit;
}

void WidenSettings(const recording::Settings& part, recording::Settings& all) {
  all.tool_version = part.tool_version;
  all.interval_ns = std::gcd(all.interval_ns, part.interval_ns);
  all.max_depth = std::max(all.max_depth, part.max_depth);
  all.cpu = all.cpu || part.cpu;
  all.alloc_interval_bytes = std::max(all.alloc_interval_bytes, part.alloc_interval_bytes);
  all.groups.bits |= part.groups.bits;
}

std::vector<std::string> NoteShortfalls(std::span<const std::vector<RunSpan>> processes,
                                        bool intervals_differ, uint64_t interval_ns) {
  uint64_t missing = 0;
  uint64_t cut = 0;
  uint64_t between_ns = 0;
  for (std::vector<RunSpan> runs : processes) {
    std::ranges::sort(runs, {},
                      [](const RunSpan& run) { return std::pair(run.start_ns, run.end_ns); });
    uint64_t ended_ns = UINT64_MAX;
    for (const RunSpan& run : runs) {
      const uint64_t numbered = uint64_t{run.last} - run.first + 1;
      missing += numbered - std::min(numbered, run.segments);
      cut += run.cut;
      between_ns += run.start_ns - std::min(run.start_ns, ended_ns);
      ended_ns = run.end_ns;
    }
  }
  std::vector<std::string> notes;
  if (missing != 0) {
    notes.push_back(analysis::Many(missing, "segment is", "segments are") +
                    " missing between others: dropped, deleted or still on the way.");
  }
  if (cut != 0) {
    notes.push_back(analysis::Many(cut, "segment was", "segments were") +
                    " cut short, by a killed daemon or a full disk.");
  }
  if (between_ns != 0) {
    notes.push_back(analysis::Time(between_ns) +
                    " in between were not recorded: the daemon was down, or gave way.");
  }
  if (intervals_differ) {
    notes.push_back("The intervals differ, so samples are counted in units of " +
                    analysis::Time(interval_ns) + ".");
  }
  return notes;
}

void AddNote(const std::string& note, recording::Process& process) {
  constexpr size_t kMostNotes = 12;
  std::vector<std::string>& notes = process.notes;
  if (note.empty() || notes.size() > kMostNotes || std::ranges::count(notes, note) != 0) return;
  notes.push_back(notes.size() < kMostNotes ? note : "Further notes were left out.");
}

}  // namespace hotwick::store
