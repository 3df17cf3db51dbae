#include "host/export/speedscope.h"

#include <fmt/format.h>

#include <string>
#include <vector>

#include "host/analysis/call_tree.h"
#include "host/export/thread_samples.h"
#include "host/os/text.h"

namespace hotwick::exports {
namespace {

void WriteProfile(const recording::Recording& recording, const analysis::CallTree& tree,
                  analysis::Event event, const ThreadSamples& samples, Output& output) {
  const uint64_t ns_per_weight = NsPerWeight(recording, event);
  const uint64_t scale = std::max<uint64_t>(ns_per_weight, 1);
  const recording::Thread& thread = recording.threads[samples.thread];
  output.Append(fmt::format(
      R"({{"type":"sampled","name":{},"unit":"{}","startValue":0,"endValue":{},"samples":[)",
      os::JsonString(fmt::format("{} (pid {}, tid {})", thread.name,
                                 recording.processes[thread.process].pid, thread.tid)),
      ns_per_weight != 0          ? "nanoseconds"
      : analysis::IsOfHeap(event) ? "bytes"
                                  : "none",
      samples.weight * scale));
  std::vector<uint32_t> methods;
  std::vector<uint64_t> weights;
  for (const recording::CpuSample* sample : samples.samples) {
    if (output.failed()) return;
    analysis::ListMethods(tree, tree.node_of_stack[sample->stack], methods);
    output.Append(fmt::format("{}[{}]", weights.empty() ? "" : ",", fmt::join(methods, ",")));
    weights.push_back(sample->weight * scale);
  }
  output.Append(fmt::format(R"(],"weights":[{}]}})", fmt::join(weights, ",")));
}

}  // namespace

void WriteSpeedscope(const recording::Recording& recording, analysis::Event event, Output& output) {
  const analysis::CallTree tree = analysis::BuildCallTree(recording);
  // The viewer knows the format by this address, and does not fetch it.
  output.Append(fmt::format(R"({{"$schema":"https://www.speedscope.app/file-format-schema.json",)"
                            R"("exporter":"hotwick","name":"{}","shared":{{"frames":[)",
                            NameOf(event)));
  for (const analysis::CallTree::Method& method : tree.methods) {
    output.Append(fmt::format(R"({}{{"name":{}}})", &method == tree.methods.data() ? "" : ",",
                              os::JsonString(method.name)));
  }
  output.Append(R"(]},"profiles":[)");
  const std::vector<ThreadSamples> threads = SplitByThread(recording);
  for (const ThreadSamples& thread : threads) {
    if (&thread != threads.data()) output.Append(",\n");
    WriteProfile(recording, tree, event, thread, output);
  }
  output.Append("]}\n");
}

}  // namespace hotwick::exports
