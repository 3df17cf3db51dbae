#include "host/export/jsonl.h"

#include <algorithm>
#include <string>
#include <vector>

#include "host/analysis/live.h"
#include "host/analysis/probes.h"
#include "host/export/spellings.h"
#include "host/os/text.h"
#include "host/recording/crash_events.h"

namespace hotwick::exports {
namespace {

using recording::Recording;

struct TimedLine {
  uint64_t time_ns = 0;
  std::string text;
};

// Without --gc-detail, a sweep tells how many collections have ended since the one before. The
// runtime's timeline, where it has collections, has the same ones.
std::vector<TimedLine> ListCollections(const Recording& recording, uint64_t from_ns) {
  std::vector<TimedLine> lines;
  const auto add = [&](const auto& record, const std::string& members) {
    lines.push_back(
        {record.time_ns,
         fmt::format(R"({{"type":"gc","time_ns":{},"pid":{},{}}})"
                     "\n",
                     record.time_ns, recording.processes[record.process].pid, members)});
  };
  std::vector<bool> timed(recording.processes.size());
  for (const recording::TimedEvent& event : recording.events) {
    if (event.kind == recording::EventKind::kGc)
      timed[recording.threads[event.thread].process] = true;
  }
  std::vector<bool> exact = timed;
  for (const recording::Collection& gc : recording.collections) {
    if (timed[gc.process]) continue;
    exact[gc.process] = true;
    add(gc,
        fmt::format(
            R"("count":1,"duration_ns":{},"generation":{},"survived_bytes":{},"moved_bytes":{})",
            gc.duration_ns, gc.generation, gc.survived_bytes, gc.moved_bytes));
  }
  std::vector<uint32_t> counts(recording.processes.size());
  for (const recording::Sweep& sweep : recording.sweeps) {
    const uint32_t before = std::exchange(counts[sweep.process], sweep.collections);
    if (exact[sweep.process] || sweep.collections <= before || sweep.time_ns < from_ns) continue;
    add(sweep,
        fmt::format(R"("count":{},"heap_bytes":{})", sweep.collections - before, sweep.heap_bytes));
  }
  std::ranges::stable_sort(lines, {}, &TimedLine::time_ns);
  return lines;
}

class LineWriter {
 public:
  LineWriter(const Recording& recording, Output& output) : recording_(recording), output_(output) {
    for (const auto& frame : recording.frames) names_.push_back(os::JsonString(frame.name));
    for (const recording::Thread& thread : recording.threads) {
      threads_.push_back(fmt::format(R"("pid":{},"tid":{},"thread":{})",
                                     recording.processes[thread.process].pid, thread.tid,
                                     os::JsonString(thread.name)));
    }
  }

  void Write(const recording::CpuSample& sample) {
    Start("cpu", sample);
    End(sample.stack);
  }

  void Write(const recording::Allocation& allocation, uint64_t live_bytes) {
    const recording::StackNode& leaf = recording_.stacks[allocation.stack];
    Start("alloc", allocation);
    line_ += fmt::format(R"(,"name":{},"size":{},"fate":"{}")", names_[leaf.frame], allocation.size,
                         NameOf(allocation.fate));
    if (allocation.fate != recording::Fate::kNotFollowed) {
      line_ += fmt::format(R"(,"survived":{},"live_bytes":{})", allocation.survived, live_bytes);
    }
    if (allocation.end_ns != 0) line_ += fmt::format(R"(,"end_ns":{})", allocation.end_ns);
    if (allocation.generation != 0) {
      line_ += fmt::format(R"(,"generation":{})", allocation.generation - 1);
    }
    End(allocation.stack);
  }

  void Write(const recording::TimedEvent& event) {
    const wire::EventShape& shape = wire::ShapeOf(event.kind);
    Start(shape.type, event);
    if (event.duration_ns != 0) line_ += fmt::format(R"(,"duration_ns":{})", event.duration_ns);
    for (size_t slot = 0; slot < shape.texts.size(); ++slot) {
      if (shape.texts[slot].empty() || event.texts[slot] == 0) continue;
      const std::string& text = recording_.texts[event.texts[slot]];
      line_ += recording::IsDetails(event.kind, slot)
                   ? analysis::DetailsAsMembers(text)
                   : fmt::format(R"(,"{}":{})", shape.texts[slot], os::JsonString(text));
    }
    for (size_t slot = 0; slot < shape.numbers.size(); ++slot) {
      if (shape.numbers[slot].empty() || event.numbers[slot] == wire::kNotKnown) continue;
      line_ += fmt::format(R"(,"{}":{})", shape.numbers[slot], event.numbers[slot]);
    }
    if (event.stack == recording::kNoStack) return output_.Append(line_.append("}\n"));
    End(event.stack);
  }

 private:
  template <typename Sample>
  void Start(std::string_view type, const Sample& sample) {
    line_.assign(R"({"type":")").append(type).append(R"(","time_ns":)");
    line_.append(std::to_string(sample.time_ns)).append(",").append(threads_[sample.thread]);
    line_.append(R"(,"weight":)").append(std::to_string(sample.weight));
    if (sample.labels == 0) return;
    line_.append(R"(,"labels":{)");
    for (const auto& [key, value] : recording_.label_sets[sample.labels]) {
      line_.append(os::JsonString(key)).append(":").append(os::JsonString(value)).append(",");
    }
    line_.back() = '}';
  }

  void End(uint32_t stack) {
    line_.append(R"(,"stack":[)");
    recording::ListFrames(recording_, stack, frames_);
    for (const uint32_t frame : frames_) line_.append(names_[frame]).push_back(',');
    line_.pop_back();
    output_.Append(line_.append("]}\n"));
  }

  const Recording& recording_;
  Output& output_;
  std::vector<std::string> names_;
  std::vector<std::string> threads_;
  std::vector<uint32_t> frames_;
  std::string line_;
};

// What is left to write of a list in time order.
template <typename Event>
struct Queue {
  const std::vector<Event>& events;
  size_t next = 0;

  bool empty() const { return next == events.size(); }
  uint64_t time_ns() const { return empty() ? UINT64_MAX : events[next].time_ns; }
  bool IsDue(uint64_t now_ns) const { return !empty() && time_ns() == now_ns; }
  const Event& Pop() { return events[next++]; }
};

}  // namespace

void WriteJsonl(const Recording& recording, Output& output,
                const std::vector<analysis::Event>& wanted, const analysis::Filter& applied) {
  const analysis::EventSet events = analysis::ChooseEvents(recording.settings, wanted);
  const std::vector<uint64_t> live = analysis::WeighLiveObjects(recording);
  const std::vector<TimedLine> collections =
      ListCollections(recording, recording.settings.start_ns + applied.from_ns.value_or(0));
  Queue<recording::CpuSample> cpu{recording.samples, events.cpu ? 0 : recording.samples.size()};
  Queue<recording::Allocation> heap{recording.allocations, events.heap() ? 0 : live.size()};
  Queue<TimedLine> gc{collections, wanted.empty() ? 0 : collections.size()};
  Queue<recording::TimedEvent> timed{recording.events};
  LineWriter writer(recording, output);
  while (!output.failed() && !(cpu.empty() && heap.empty() && gc.empty() && timed.empty())) {
    const uint64_t now_ns =
        std::min({cpu.time_ns(), heap.time_ns(), gc.time_ns(), timed.time_ns()});
    if (cpu.IsDue(now_ns)) writer.Write(cpu.Pop());
    if (gc.IsDue(now_ns)) output.Append(gc.Pop().text);
    if (timed.IsDue(now_ns)) {
      const recording::TimedEvent& event = timed.Pop();
      if (events.has(analysis::EventOf(event.kind))) writer.Write(event);
    }
    if (!heap.IsDue(now_ns)) continue;
    const uint64_t live_bytes = live[heap.next];
    const recording::Allocation& allocation = heap.Pop();
    if (events.alloc || live_bytes != 0) writer.Write(allocation, live_bytes);
  }
}

}  // namespace hotwick::exports
