#include "host/store/assembler.h"

#include <algorithm>
#include <numeric>

#include "host/analysis/amounts.h"
#include "host/recording/reader.h"

namespace hotwick::store {

uint32_t Assembler::AddThread(const recording::Thread& thread) {
  const auto [entry, added] =
      threads_.try_emplace({thread.process, thread.tid, thread.name}, recording_.threads.size());
  if (added) recording_.threads.push_back(thread);
  return entry->second;
}

bool Assembler::full() const {
  constexpr size_t kPerName = 320;  // Roughly, with its texts and its place in a table.
  constexpr size_t kPerNode = 24;
  const recording::Recording& all = recording_;
  return (all.frames.size() + all.threads.size()) * kPerName + all.stacks.size() * kPerNode +
             all.samples.size() * sizeof(recording::CpuSample) +
             all.allocations.size() * sizeof(recording::Allocation) +
             all.events.size() * sizeof(recording::TimedEvent) + texts_.memory() +
             labels_.memory() >
         recording::kMemoryLimit;
}

recording::Recording Assembler::Finish() {
  const auto sort = [](auto& items) {
    const auto time_of = [](const auto& item) { return item.time_ns; };
    if (!std::ranges::is_sorted(items, {}, time_of)) std::ranges::stable_sort(items, {}, time_of);
  };
  sort(recording_.samples);
  sort(recording_.allocations);
  sort(recording_.events);
  return std::move(recording_);
}

void WidenSettings(const recording::Settings& part, recording::Settings& all) {
  all.tool_version = part.tool_version;
  all.interval_ns = std::gcd(all.interval_ns, part.interval_ns);
  all.max_depth = std::max(all.max_depth, part.max_depth);
  all.cpu = all.cpu || part.cpu;
  all.alloc_interval_bytes = std::max(all.alloc_interval_bytes, part.alloc_interval_bytes);
  all.groups.bits |= part.groups.bits;
}

std::string NoteMissingSegments(uint64_t count) {
  if (count == 0) return {};
  return analysis::Many(count, "segment is", "segments are") +
         " missing between others: dropped, deleted or still on the way.";
}

std::string NoteCutSegments(uint64_t count) {
  if (count == 0) return {};
  return analysis::Many(count, "segment was", "segments were") +
         " cut short, by a killed daemon or a full disk.";
}

uint64_t TimeBetween(std::vector<std::pair<uint64_t, uint64_t>> runs) {
  std::ranges::sort(runs);
  uint64_t time = 0;
  for (size_t at = 1; at < runs.size(); ++at)
    time += runs[at].first - std::min(runs[at].first, runs[at - 1].second);
  return time;
}

std::string NoteGaps(uint64_t time_ns) {
  if (time_ns == 0) return {};
  return analysis::Time(time_ns) +
         " in between were not recorded: the daemon was down, or gave way.";
}

std::string NoteMixedIntervals(bool mixed, uint64_t interval_ns) {
  if (!mixed) return {};
  return "The intervals differ, so samples are counted in units of " + analysis::Time(interval_ns) +
         ".";
}

void AddNote(const std::string& note, recording::Process& process) {
  constexpr size_t kMostNotes = 12;
  std::vector<std::string>& notes = process.notes;
  if (note.empty() || notes.size() > kMostNotes || std::ranges::count(notes, note) != 0) return;
  notes.push_back(notes.size() < kMostNotes ? note : "Further notes were left out.");
}

}  // namespace hotwick::store
