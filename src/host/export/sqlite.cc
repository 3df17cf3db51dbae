#include "host/export/sqlite.h"

#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <unordered_map>

#include "host/analysis/live.h"
#include "host/analysis/methods.h"
#include "host/analysis/places.h"
#include "host/analysis/tally.h"
#include "host/analysis/waits.h"
#include "host/export/database.h"
#include "host/export/spellings.h"
#include "host/export/sqlite_schema.h"
#include "host/os/text.h"
#include "host/recording/untimed.h"

namespace hotwick::exports {
namespace {

using analysis::Event;
using recording::EventKind;
using recording::kNoStack;
using Row = Database::Row;

constexpr std::nullopt_t kNull = std::nullopt;

template <typename Names, typename Enum>
std::string_view NameIn(const Names& names, Enum value) {
  const auto index = static_cast<size_t>(value);
  return index < names.size() ? names.at(index) : "";
}

// NULL where it has the value that stands for none.
std::optional<uint64_t> Unless(uint64_t none, uint64_t value) {
  return value == none ? std::nullopt : std::optional(value);
}

std::string JsonArray(const std::vector<std::string>& texts) {
  std::string list;
  for (const std::string& text : texts) list += (list.empty() ? "" : ",") + os::JsonString(text);
  return "[" + list + "]";
}

// Ids are the recording's indexes. Only the stacks and frames of its events are written.
class Tables {
 public:
  Tables(const recording::Recording& recording, Database& database)
      : recording_(recording),
        database_(database),
        has_times_(recording::HasTimes(recording)),
        find_site_(recording.stacks.size()),
        labels_used_(recording.label_sets.size()) {}

  void AddRecording(const std::vector<Event>& events, analysis::TimeRange range) {
    constexpr auto kIntegrities = std::to_array<std::string_view>({"complete", "cut", "damaged"});
    const recording::Settings& settings = recording_.settings;
    std::string names;
    for (const Event event : events) names.append(names.empty() ? "" : ",").append(NameOf(event));
    database_.Into("recording")
        .Insert(settings.host, settings.tool_version, Unless(0, settings.start_ns),
                analysis::RangeOf(recording_, {}).length_ns(), OffsetOf(range.from_ns),
                OffsetOf(range.to_ns), names, Unless(0, settings.interval_ns),
                Unless(0, settings.alloc_interval_bytes),
                NameIn(kIntegrities, recording_.integrity), recording_.problem);
    Row processes = database_.Into("processes");
    for (size_t id = 0; const recording::Process& process : recording_.processes) {
      processes.Insert(id++, process.pid, process.runtime, process.runtime_version,
                       JsonArray(process.command), process.attached, process.trigger,
                       process.cpu_ns, JsonArray(process.notes));
    }
    Row threads = database_.Into("threads");
    for (size_t id = 0; const recording::Thread& thread : recording_.threads) {
      threads.Insert(id++, thread.process, recording_.processes[thread.process].pid, thread.tid,
                     thread.name);
    }
  }

  // As views, these would take seconds to read a large database.
  void AddTotals(Event event) {
    std::vector<uint64_t> weights(recording_.stacks.size());
    for (const recording::CpuSample& sample : event == Event::kCpu ? recording_.samples
                                              : analysis::IsOfHeap(event)
                                                  ? analysis::HeapSamples(recording_, event)
                                                  : analysis::TimedSamples(recording_, event)) {
      weights[sample.stack] += sample.weight;
    }
    Row stacks = database_.Into("stack_totals");
    for (size_t id = 0; id < weights.size(); ++id) {
      if (weights[id] != 0) stacks.Insert(NameOf(event), id, weights[id]);
    }
    const analysis::CallTree tree = analysis::BuildCallTree(recording_, weights);
    const auto percent = [&](uint64_t part) {
      return std::round(1000 * static_cast<double>(part) / static_cast<double>(tree.total)) / 10;
    };
    Row methods = database_.Into("hot_methods");
    std::vector<analysis::MethodWeight> ranked = analysis::WeighMethods(tree);
    analysis::SortDown(ranked, [](const auto& cost) { return std::pair(cost.self, cost.total); });
    for (const analysis::MethodWeight& cost : ranked) {
      methods.Insert(NameOf(event), NameOrUnknown(cost.method.name), cost.self, cost.total,
                     percent(cost.self), percent(cost.total));
    }
  }

  void AddLosses(Event event) {
    const analysis::Losses losses = LossesOf(recording_, event);
    Row row = database_.Into("losses");
    const auto add = [&](std::string_view loss, uint64_t weight,
                         const analysis::Losses::Counts& reasons = {}) {
      uint64_t explained = 0;
      for (const auto& [reason, part] : reasons) explained += part;
      // No filter applies to the reasons for drops, so they may tell of other samples.
      if (explained != weight) return row.Insert(NameOf(event), loss, "", weight, losses.total);
      for (const auto& [reason, part] : reasons) {
        if (part != 0) row.Insert(NameOf(event), loss, reason, part, losses.total);
      }
    };
    if (losses.dropped != 0) add("dropped", losses.dropped, losses.dropped_by_reason);
    add("broken", losses.broken, losses.broken_by_reason);
    add("truncated", losses.truncated);
    add("unnamed", losses.unnamed);
    add("without_symbols", losses.without_symbols, losses.without_symbols_by_file);
    add("unsampled", losses.unsampled);
    add("kernel_without_stack", losses.kernel_without_stack);
    add("inexact", losses.inexact);
  }

  void AddCpu() {
    Row row = database_.Into("cpu");
    for (const recording::CpuSample& sample : recording_.samples) {
      Begin(row, sample, std::nullopt).Insert(LabelsOf(sample));
    }
  }

  void AddAllocations() {
    const auto histories = analysis::HeapHistory::Of(recording_);
    Row row = database_.Into("alloc");
    for (const recording::Allocation& object : recording_.allocations) {
      Begin(row, object, std::nullopt);
      find_site_[object.stack] = analysis::FindPlace;
      const std::string& type = recording_.frames[recording_.stacks[object.stack].frame].name;
      if (object.fate == recording::Fate::kNotFollowed) {
        row.Insert(type, object.size, NameOf(object.fate), kNull, kNull, kNull, kNull, kNull,
                   LabelsOf(object));
        continue;
      }
      const analysis::HeapHistory& history = histories[recording_.threads[object.thread].process];
      row.Insert(type, object.size, NameOf(object.fate), object.survived, history.LiveBytes(object),
                 Unless(0, object.end_ns), Unless(UINT64_MAX, object.generation - uint64_t{1}),
                 SpellPath(history.PathTo(object)), LabelsOf(object));
    }
  }

  void AddHeap() {
    Row sweeps = database_.Into("heap_sweeps");
    for (const recording::Sweep& sweep : recording_.sweeps) {
      AddTime(sweeps, sweep.time_ns);
      sweeps.Insert(sweep.process, sweep.collections, Unless(0, sweep.heap_bytes));
    }
    Row collections = database_.Into("heap_collections");
    for (const recording::Collection& gc : recording_.collections) {
      AddTime(collections, gc.time_ns);
      collections.Insert(gc.process, gc.duration_ns, gc.generation, gc.survived_bytes,
                         gc.moved_bytes);
    }
    Row walks = database_.Into("heap_walks");
    Row census = database_.Into("heap_census");
    for (size_t id = 0; id < recording_.heap_walks.size(); ++id) {
      const recording::HeapWalk& walk = recording_.heap_walks[id];
      AddTime(walks, walk.time_ns);
      walks.Insert(walk.process, id, walk.pause_ns, walk.objects, walk.bytes, walk.problem);
      for (const auto& count : walk.census)
        census.Insert(id, count.type, count.objects, count.bytes);
    }
  }

  void AddTimed(const analysis::EventSet& wanted) {
    std::vector<Row> rows;
    rows.reserve(wire::kEventKinds);
    for (const auto& shape : wire::kEventShapes) rows.push_back(database_.Into(shape.type));
    const analysis::IdleStacks idle(recording_);
    for (const recording::TimedEvent& event : recording_.events) {
      if (!wanted.has(analysis::EventOf(event.kind))) continue;
      const wire::EventShape& shape = wire::ShapeOf(event.kind);
      Row& row = Begin(rows[static_cast<size_t>(event.kind)], event, Unless(0, event.duration_ns));
      for (size_t slot = 0; slot < shape.texts.size(); ++slot) {
        if (!shape.texts[slot].empty()) row.Add(recording_.texts[event.texts[slot]]);
      }
      for (size_t slot = 0; slot < shape.numbers.size(); ++slot) {
        if (!shape.numbers[slot].empty()) row.Add(Unless(wire::kNotKnown, event.numbers[slot]));
      }
      if (event.kind == EventKind::kWall) row.Add(idle.IsIdle(event));
      if (event.kind == EventKind::kLock) row.Add(analysis::WaitsOf(event));
      row.Insert(LabelsOf(event));
    }
  }

  // Comes after the events.
  void AddLabels() {
    Row row = database_.Into("labels");
    for (size_t id = 0; id < labels_used_.size(); ++id) {
      if (!labels_used_[id]) continue;
      for (const auto& [key, value] : recording_.label_sets[id]) row.Insert(id, key, value);
    }
  }

  // So does this.
  void AddStacks() {
    Row stacks = database_.Into("stacks");
    Row calls = database_.Into("stack_frames");
    const std::vector<uint32_t> method_of = NumberMethods();
    std::vector<uint32_t> last_stack_of(method_of.size(), kNoStack);  // By method.
    std::vector<bool> used(recording_.frames.size());
    std::vector<uint32_t> frames;
    for (uint32_t id = 0; id < find_site_.size(); ++id) {
      if (find_site_[id] == nullptr) continue;
      recording::ListFrames(recording_, id, frames);
      for (size_t depth = 0; const uint32_t frame : frames) {
        calls.Insert(id, depth++, frame, std::exchange(last_stack_of[method_of[frame]], id) == id);
        used[frame] = true;
      }
      const std::string_view leaf = NameOrUnknown(recording_.frames[frames.back()].name);
      if (const recording::Frame* site = find_site_[id](recording_, id).frame) {
        stacks.Insert(id, frames.size(), leaf, site->name, site->source_file,
                      Unless(0, site->line));
      } else {
        stacks.Insert(id, frames.size(), leaf);
      }
    }
    AddFrames(used);
  }

 private:
  std::optional<double> OffsetOf(uint64_t time_ns) const {
    if (!has_times_) return std::nullopt;
    return static_cast<double>(static_cast<int64_t>(time_ns - recording_.settings.start_ns)) / 1e9;
  }

  void AddTime(Row& row, uint64_t time_ns) const {
    row.Add(has_times_ ? std::optional(time_ns) : std::nullopt);
    row.Add(OffsetOf(time_ns));
  }

  // The columns that every event has.
  template <typename Sample>
  Row& Begin(Row& row, const Sample& sample, std::optional<uint64_t> duration_ns) {
    AddTime(row, sample.time_ns);
    row.Add(duration_ns);
    row.Add(sample.thread);
    row.Add(Unless(kNoStack, sample.stack));
    row.Add(sample.weight);
    if (sample.stack != kNoStack) find_site_[sample.stack] = analysis::FindCaller;
    return row;
  }

  // The last column of every event.
  template <typename Sample>
  std::optional<uint64_t> LabelsOf(const Sample& sample) {
    labels_used_[sample.labels] = true;
    return Unless(0, sample.labels);
  }

  // For each frame, the first that has its name.
  std::vector<uint32_t> NumberMethods() const {
    std::unordered_map<std::string_view, uint32_t> firsts;
    std::vector<uint32_t> methods;
    methods.reserve(recording_.frames.size());
    for (const recording::Frame& frame : recording_.frames) {
      methods.push_back(
          firsts.try_emplace(NameOrUnknown(frame.name), methods.size()).first->second);
    }
    return methods;
  }

  void AddFrames(const std::vector<bool>& used) {
    constexpr auto kKinds = std::to_array<std::string_view>(
        {"managed", "native", "runtime", "kernel", "marker", "type"});
    constexpr auto kForms =
        std::to_array<std::string_view>({"", "interpreted", "inlined", "precompiled", "compiled"});
    Row row = database_.Into("frames");
    for (size_t id = 0; id < used.size(); ++id) {
      if (!used[id]) continue;
      const recording::Frame& frame = recording_.frames[id];
      row.Insert(id, NameOrUnknown(frame.name), NameIn(kKinds, frame.kind),
                 NameIn(kForms, frame.form), Unless(0, frame.tier), frame.source_file,
                 Unless(0, frame.line), frame.module, frame.build_id, Unless(0, AddressOf(frame)));
    }
  }

  const recording::Recording& recording_;
  Database& database_;
  bool has_times_;
  // By stack: how the report finds its site; null if no event has it.
  std::vector<analysis::Place (*)(const recording::Recording&, uint32_t)> find_site_;
  std::vector<bool> labels_used_;
};

}  // namespace

Status WriteSqlite(const recording::Recording& recording, Output& output,
                   const std::vector<Event>& wanted, const analysis::Filter& applied) {
  const analysis::EventSet chosen = analysis::ChooseEvents(recording.settings, wanted);
  // Both of the heap's events are in one table.
  std::vector<Event> events = analysis::RecordedEvents(recording.settings);
  std::erase_if(events, [&](Event event) {
    return analysis::IsOfHeap(event) ? !chosen.heap() : !chosen.has(event);
  });
  Database database;
  database.Execute(SqliteSchema());
  Tables tables(recording, database);
  tables.AddRecording(events, analysis::RangeOf(recording, applied));
  for (const Event event : events) {
    tables.AddTotals(event);
    tables.AddLosses(event);
  }
  if (chosen.cpu) tables.AddCpu();
  if (chosen.heap()) {
    tables.AddAllocations();
    tables.AddHeap();
  }
  tables.AddTimed(chosen);
  tables.AddLabels();
  tables.AddStacks();
  return database.CopyTo(output);
}

}  // namespace hotwick::exports
