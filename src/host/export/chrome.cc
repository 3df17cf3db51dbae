#include "host/export/chrome.h"

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "host/analysis/call_tree.h"
#include "host/export/chrome_timeline.h"
#include "host/export/spellings.h"
#include "host/export/thread_samples.h"
#include "host/export/trace_file.h"
#include "host/os/text.h"
#include "host/recording/untimed.h"

namespace hotwick::exports {
namespace {

using analysis::Event;

// Viewers know Chrome's own events by name alone, and fail on a call that has such a name.
std::string SliceName(std::string_view method) {
  constexpr auto kReserved = std::to_array<std::string_view>(
      {"CpuProfile", "Profile", "ProfileChunk", "Screenshot", "TracingStartedInBrowser",
       "process_labels", "process_name", "process_sort_index", "thread_name", "thread_sort_index"});
  const bool reserved = std::ranges::count(kReserved, method) != 0;
  return os::JsonString(fmt::format("{}{}", method, reserved ? "()" : ""));
}

class FlameChart {
 public:
  FlameChart(const recording::Recording& recording, Event event, TraceFile& file)
      : recording_(recording),
        event_(event),
        file_(file),
        tree_(analysis::BuildCallTree(recording)) {
    for (const auto& method : tree_.methods) names_.push_back(SliceName(method.name));
  }

  // Each sample is drawn as long as its weight says, as near to its own time as the one before
  // allows. So lengths add up to the totals of the other formats.
  void Write(const ThreadSamples& samples) {
    row_ = file_.RowOf(samples.thread);
    uint64_t end_ns = 0;
    std::vector<uint32_t> methods;
    for (const recording::CpuSample* sample : samples.samples) {
      if (file_.failed()) return;
      const uint64_t length_ns = sample->weight * NsPerWeight(recording_, event_);
      // A sample of the CPU ends its interval, and the others begin theirs.
      const uint64_t lead_ns = event_ == Event::kCpu ? length_ns : 0;
      const uint64_t origin_ns = recording_.settings.start_ns + lead_ns;
      const uint64_t start_ns = std::max(sample->time_ns, origin_ns) - origin_ns;
      if (start_ns > end_ns + recording_.settings.interval_ns) {
        MoveTo({}, std::exchange(end_ns, start_ns));
      }
      analysis::ListMethods(tree_, tree_.node_of_stack[sample->stack], methods);
      MoveTo(methods, end_ns);
      end_ns += length_ns;
    }
    MoveTo({}, end_ns);
  }

 private:
  void MoveTo(std::span<const uint32_t> methods, uint64_t time_ns) {
    const auto mark = [&](char phase, uint32_t method) {
      file_.Add(row_, fmt::format(R"("ph":"{}","name":{},"ts":{})", phase, names_[method],
                                  TraceFile::Microseconds(time_ns)));
    };
    const size_t shared = std::ranges::mismatch(open_, methods).in1 - open_.begin();
    for (; open_.size() > shared; open_.pop_back()) mark('E', open_.back());
    for (const uint32_t method : methods.subspan(shared)) {
      mark('B', method);
      open_.push_back(method);
    }
  }

  const recording::Recording& recording_;
  Event event_;
  TraceFile& file_;
  analysis::CallTree tree_;
  std::vector<std::string> names_;
  TraceFile::Row row_;
  std::vector<uint32_t> open_;
};

}  // namespace

bool IsOfTimeline(Event event) {
  return event == Event::kLocks || event == Event::kExceptions || event == Event::kRuntime ||
         event == Event::kCrash;
}

Result<TraceContent> ChooseTraceContent(const recording::Recording& recording,
                                        const std::vector<Event>& wanted) {
  const Error no_times = Fail("chrome draws times, and these samples have none: use -f speedscope");
  if (!recording::HasTimes(recording)) return no_times;
  TraceContent content;
  std::vector<Event> singly;
  for (const Event event : wanted.empty() ? analysis::RecordedEvents(recording.settings) : wanted) {
    const bool has_lengths = NsPerWeight(recording, event) != 0;
    // Holders that are asked for have no other place than the chart.
    if (has_lengths && (!content.chart || (event == Event::kLockHolders && !wanted.empty()))) {
      content.chart = event;
    }
    if (IsOfTimeline(event)) {
      singly.push_back(event);
    } else if (!has_lengths && !wanted.empty()) {
      return no_times;
    }
  }
  if (content.chart) std::erase(singly, *content.chart);
  if (!content.chart && singly.empty()) return no_times;
  if (!singly.empty()) content.timeline = analysis::ChooseEvents(recording.settings, singly);
  content.timeline.crash |= wanted.empty();
  return content;
}

void WriteChromeTrace(const recording::Recording& recording, const TraceContent& content,
                      Output& output) {
  TraceFile file(recording, output);
  if (content.chart) {
    FlameChart chart(recording, *content.chart, file);
    for (const ThreadSamples& thread : SplitByThread(recording)) chart.Write(thread);
  }
  DrawTimeline(recording, content.timeline, file);
  if (recording.processes.size() > 1) {
    for (const recording::Process& process : recording.processes) {
      file.Name({process.pid, process.pid}, "process_name", ProgramOf(process));
    }
  }
  file.Finish();
}

}  // namespace hotwick::exports
