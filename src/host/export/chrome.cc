#include "host/export/chrome.h"

#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "host/analysis/call_tree.h"
#include "host/export/thread_samples.h"
#include "host/os/text.h"

namespace hotwick::exports {
namespace {

class TraceWriter {
 public:
  TraceWriter(const recording::Recording& recording, analysis::Event event, Output& output)
      : recording_(recording),
        event_(event),
        output_(output),
        tree_(analysis::BuildCallTree(recording)) {
    for (const auto& method : tree_.methods) names_.push_back(os::JsonString(method.name));
  }

  // Each sample is drawn as long as its weight says, as near to its own time as the one before
  // allows. So lengths add up to the totals of the other formats.
  void Write(const ThreadSamples& samples) {
    const recording::Thread& thread = recording_.threads[samples.thread];
    // Time of no one thread has several rows, and a row needs an id of its own.
    const uint64_t tid = thread.tid != 0 ? thread.tid : kFirstSpareTid + samples.thread;
    owner_ = fmt::format(R"("pid":{},"tid":{})", recording_.processes[thread.process].pid, tid);
    Emit(fmt::format(R"("ph":"M","name":"thread_name","args":{{"name":{}}})",
                     os::JsonString(thread.name)));
    uint64_t end_ns = 0;
    std::vector<uint32_t> methods;
    for (const recording::CpuSample* sample : samples.samples) {
      if (output_.failed()) return;
      const uint64_t length_ns = sample->weight * NsPerWeight(recording_, event_);
      // A sample of the CPU ends its interval, and the others begin theirs.
      const uint64_t lead_ns = event_ == analysis::Event::kCpu ? length_ns : 0;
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
  static constexpr uint64_t kFirstSpareTid = 1 << 23;  // Above the kernel's ids.

  void MoveTo(std::span<const uint32_t> methods, uint64_t time_ns) {
    const auto mark = [&](char phase, uint32_t method) {
      Emit(fmt::format(R"("ph":"{}","name":{},"ts":{}.{:03})", phase, names_[method],
                       time_ns / 1000, time_ns % 1000));
    };
    const size_t shared = std::ranges::mismatch(open_, methods).in1 - open_.begin();
    for (; open_.size() > shared; open_.pop_back()) mark('E', open_.back());
    for (const uint32_t method : methods.subspan(shared)) {
      mark('B', method);
      open_.push_back(method);
    }
  }

  void Emit(std::string_view members) {
    output_.Append(fmt::format("{}\n{{{},{}}}", std::exchange(separator_, ","), members, owner_));
  }

  const recording::Recording& recording_;
  analysis::Event event_;
  Output& output_;
  analysis::CallTree tree_;
  std::vector<std::string> names_;
  std::string owner_;
  std::string_view separator_;
  std::vector<uint32_t> open_;
};

}  // namespace

void WriteChromeTrace(const recording::Recording& recording, analysis::Event event,
                      Output& output) {
  output.Append(R"({"displayTimeUnit":"ms","traceEvents":[)");
  TraceWriter writer(recording, event, output);
  for (const ThreadSamples& thread : SplitByThread(recording)) writer.Write(thread);
  output.Append("\n]}\n");
}

}  // namespace hotwick::exports
