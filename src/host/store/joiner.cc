#include "host/store/joiner.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace hotwick::store {

using recording::EventKind;
using recording::kNoStack;
using recording::Recording;

void Joiner::Add(const Recording& segment, const SegmentName& name) {
  Recording& all = all_.recording();
  recording::Settings& settings = all.settings;
  if (empty() || segment.settings.start_ns < settings.start_ns)
    settings.start_ns = segment.settings.start_ns;
  settings.host = segment.settings.host;
  WidenSettings(segment.settings, settings);
  intervals_ns_.insert(segment.settings.interval_ns);
  all.end_ns = std::max(all.end_ns, segment.end_ns);

  const uint32_t process = AddProcess(segment.processes[0]);
  RunSpan& run = runs_[{process, name.id.run}];
  run.first = std::min(run.first, name.id.sequence);
  run.last = std::max(run.last, name.id.sequence);
  ++run.segments;
  run.start_ns = std::min(run.start_ns, segment.settings.start_ns);
  run.end_ns = std::max(run.end_ns, segment.end_ns);
  if (name.mark && segment.integrity == recording::Integrity::kCut) ++run.cut;
  AddEvents(segment, process, name.id.run);
}

uint32_t Joiner::AddProcess(const recording::Process& process) {
  std::vector<recording::Process>& processes = all_.recording().processes;
  const auto [entry, added] =
      processes_.try_emplace({process.pid, process.command, process.labels}, processes.size());
  if (added) {
    processes.push_back(process);
    return entry->second;
  }
  recording::Process& known = processes[entry->second];
  known.cpu_ns += process.cpu_ns;
  for (const auto& [reason, count] : process.dropped) known.dropped[reason] += count;
  for (const std::string& note : process.notes) AddNote(note, known);
  return entry->second;
}

void Joiner::KeepCounting(uint32_t process, uint64_t run, recording::TimedEvent& reading) {
  uint64_t& value = reading.numbers[0];
  if (!all_.recording().texts[reading.texts[0]].ends_with("_ns") || value == wire::kNotKnown)
    return;
  Counter& counter = counters_[{process, reading.texts[0]}];
  if (std::exchange(counter.run, run) != run)
    counter.offset = counter.last - std::min(counter.last, value);
  counter.last = value += counter.offset;
}

void Joiner::AddEvents(const Recording& segment, uint32_t process, uint64_t run) {
  const auto indexes_of = [](const auto& values, const auto& add) {
    std::vector<uint32_t> indexes(values.size());
    std::ranges::transform(values, indexes.begin(), add);
    return indexes;
  };
  const auto threads = indexes_of(segment.threads, [&](const recording::Thread& thread) {
    return all_.AddThread({process, thread.tid, thread.name});
  });
  const auto frames =
      indexes_of(segment.frames, [&](const auto& frame) { return all_.AddFrame(frame); });
  const auto texts =
      indexes_of(segment.texts, [&](const auto& text) { return all_.AddText(text); });
  const auto labels =
      indexes_of(segment.label_sets, [&](const auto& set) { return all_.AddLabels(set); });
  std::vector<uint32_t> stacks;
  stacks.reserve(segment.stacks.size());
  for (const auto [parent, frame] : segment.stacks) {
    stacks.push_back(all_.AddCall(parent == kNoStack ? kNoStack : stacks[parent], frames[frame]));
  }

  const auto copy = [&](auto item, auto& items) -> auto& {
    item.thread = threads[item.thread];
    item.labels = labels[item.labels];
    if (item.stack != kNoStack) item.stack = stacks[item.stack];
    return items.emplace_back(item);
  };
  Recording& all = all_.recording();
  const uint64_t interval_ns = std::max<uint64_t>(segment.settings.interval_ns, 1);
  for (const auto& sample : segment.samples) copy(sample, all.samples).weight *= interval_ns;
  for (const auto& allocation : segment.allocations) copy(allocation, all.allocations);
  for (const auto& event : segment.events) {
    recording::TimedEvent& copied = copy(event, all.events);
    for (uint32_t& text : copied.texts) text = texts[text];
    if (event.kind == EventKind::kWall) copied.weight *= interval_ns;
    if (event.kind == EventKind::kCounter) KeepCounting(process, run, copied);
  }
}

Recording Joiner::Finish() {
  Recording all = all_.Finish();
  const uint64_t interval_ns = std::max<uint64_t>(all.settings.interval_ns, 1);
  const auto in_intervals = [&](uint64_t time_ns) {
    return std::max<uint64_t>(time_ns / interval_ns, 1);
  };
  for (auto& sample : all.samples) sample.weight = in_intervals(sample.weight);
  for (auto& event : all.events) {
    if (event.kind == EventKind::kWall) event.weight = in_intervals(event.weight);
  }
  std::vector<std::vector<RunSpan>> runs(all.processes.size());
  for (const auto& [key, run] : runs_) runs[key.first].push_back(run);
  for (size_t index = 0; index < runs.size(); ++index) {
    std::ranges::move(NoteShortfalls({&runs[index], 1}, intervals_ns_.size() > 1, interval_ns),
                      std::back_inserter(all.processes[index].notes));
  }
  return all;
}

}  // namespace hotwick::store
