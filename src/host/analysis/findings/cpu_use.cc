#include "host/analysis/findings/cpu_use.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <unordered_map>

#include "host/analysis/lines.h"
#include "host/analysis/overview.h"
#include "host/analysis/places.h"
#include "host/analysis/tally.h"
#include "host/recording/prefix_index.h"

namespace hotwick::analysis::findings {
namespace {

using recording::Frame;
using recording::FrameKind;
using recording::kNoStack;
using recording::Recording;

enum class Work : uint8_t { kProgram, kGc, kJit };

// Starts of names. Threads tell where the runtime has no symbols, and frames where a file has no
// threads or the work is done on the program's own.
constexpr auto kGcThreads = std::to_array<std::string_view>(
    {"GC Thread#", "GC task thread#", "ParGC Thread#", "Gang worker#", "G1 Conc", "G1 Main Marker",
     "G1 Refine", "ZDriver", "ZWorker", "XDriver", "XWorker", "Shenandoah ", ".NET Server GC",
     ".NET BGC"});
constexpr auto kGcFrames = std::to_array<std::string_view>(
    {"GCTaskThread::run", "ConcurrentGCThread::run", "ConcurrentMarkThread::run",
     "ConcurrentMarkSweepThread::run", "ConcurrentG1RefineThread::run",
     "GangWorker::", "WorkerThread::run", "VM_GenCollect", "VM_Serial", "VM_Parallel", "VM_G1",
     "VM_CMS", "WKS::GCHeap::GarbageCollect", "WKS::gc_heap::bgc_thread", "SVR::gc_heap::gc_thread",
     "SVR::gc_heap::bgc_thread"});
constexpr auto kJitThreads =
    std::to_array<std::string_view>({"C1 CompilerThre", "C2 CompilerThre", "JVMCI"});
constexpr auto kJitFrames = std::to_array<std::string_view>(
    {"CompileBroker::invoke_compiler", "libclrjit.so", "CILJit::compileMethod"});

Work WorkOf(const recording::Thread& thread) {
  if (StartsWithAny(thread.name, kGcThreads)) return Work::kGc;
  return StartsWithAny(thread.name, kJitThreads) ? Work::kJit : Work::kProgram;
}

Work WorkOf(const Frame& frame) {
  if (StartsWithAny(frame.name, kGcFrames)) return Work::kGc;
  const bool jit = StartsWithAny(frame.name, kJitFrames) || frame.module.ends_with("/libclrjit.so");
  return jit ? Work::kJit : Work::kProgram;
}

// What each stack's frames say, found in one pass from the roots.
class Stacks {
 public:
  struct Node {
    Work work = Work::kProgram;
    bool interpreted = false;    // Its leaf.
    uint32_t blamed = kNoStack;  // The stack that ends in the frame to blame.
    uint32_t callee = kNoStack;  // The one that ends in the named frame that this calls.
    uint32_t call = kNoStack;    // Its managed calls, as an index into calls().
  };
  // A node of the tree of managed methods, whatever their lines and forms.
  struct Call {
    uint32_t parent = kNoStack;
    uint32_t method = 0;  // As MethodOf gives it.
  };

  explicit Stacks(const Recording& recording) : recording_(recording) {
    std::unordered_map<std::string_view, uint32_t> methods;
    for (const Frame& frame : recording.frames) {
      const auto method = methods.try_emplace(NameWithoutLine(frame.name), frames_.size()).first;
      frames_.push_back({method->second, WorkOf(frame), AuthorOf(frame),
                         !frame.unnamed && frame.kind <= FrameKind::kRuntime,
                         frame.form == recording::CodeForm::kInterpreted});
    }
    recording::PrefixIndex<Call, &Call::method> calls(calls_);
    calls_.reserve(recording.stacks.size());
    nodes_.reserve(recording.stacks.size());
    for (const auto [parent, index] : recording.stacks) {
      const auto self = static_cast<uint32_t>(nodes_.size());
      Node& node = nodes_.emplace_back(parent == kNoStack ? Node{} : nodes_[parent]);
      const auto [method, work, author, is_named_code, interpreted] = frames_[index];
      node.interpreted = interpreted;
      if (work != Work::kProgram) node.work = work;
      if (!is_named_code) continue;
      if (node.blamed == kNoStack || author <= InfoOf(node.blamed).author) {
        node.blamed = self;
        node.callee = kNoStack;
      } else if (node.callee == kNoStack) {
        node.callee = self;
      }
      if (author == Author::kNobody) continue;
      node.call = calls.Add(node.call, method);
    }
  }

  const Node& operator[](uint32_t stack) const { return nodes_[stack]; }
  const std::vector<Call>& calls() const { return calls_; }
  // The index of the first frame with the name of the stack's leaf.
  uint32_t MethodOf(uint32_t stack) const { return InfoOf(stack).method; }

  std::vector<const Frame*> PathTo(uint32_t call) const {
    std::vector<const Frame*> path;
    for (; call != kNoStack; call = calls_[call].parent) {
      path.push_back(&recording_.frames[calls_[call].method]);
    }
    std::ranges::reverse(path);
    return path;
  }

 private:
  struct FrameInfo {
    uint32_t method;
    Work work;
    Author author;
    bool is_named_code;
    bool interpreted;
  };

  const FrameInfo& InfoOf(uint32_t stack) const { return frames_[recording_.stacks[stack].frame]; }

  const Recording& recording_;
  std::vector<FrameInfo> frames_;
  std::vector<Node> nodes_;
  std::vector<Call> calls_;
};

HotMethod FindHottest(const Recording& recording, const Stacks& stacks,
                      const std::vector<uint64_t>& weights) {
  const auto each_blamed = [&](const auto& visit) {
    for (uint32_t stack = 0; stack < weights.size(); ++stack) {
      if (weights[stack] != 0 && stacks[stack].blamed != kNoStack)
        visit(stacks[stack], weights[stack]);
    }
  };
  Tally<uint32_t> methods;
  each_blamed([&](const Stacks::Node& node, uint64_t weight) {
    methods.Add(stacks.MethodOf(node.blamed), weight);
  });
  if (methods.size() == 0) return {};
  const uint32_t method = methods.Heaviest();
  HotMethod hot{&recording.frames[method], methods.sums().at(method)};
  Tally<uint32_t> callees;
  Tally<uint32_t> paths;
  each_blamed([&](const Stacks::Node& node, uint64_t weight) {
    if (stacks.MethodOf(node.blamed) != method) return;
    paths.Add(stacks[node.blamed].call, weight);
    if (node.callee != kNoStack) callees.Add(stacks.MethodOf(node.callee), weight);
  });
  if (callees.size() != 0) {
    hot.callee = &recording.frames[callees.Heaviest()];
    hot.callee_weight = callees.sums().at(callees.Heaviest());
  }
  hot.path = stacks.PathTo(paths.Heaviest());
  hot.path_weight = paths.sums().at(paths.Heaviest());
  return hot;
}

// It follows the heaviest calls while they keep half of what managed code takes.
void FindTrunk(const Stacks& stacks, const std::vector<uint64_t>& weights, CpuUse& use) {
  std::vector<uint64_t> totals(stacks.calls().size());
  uint64_t managed = 0;
  for (uint32_t stack = 0; stack < weights.size(); ++stack) {
    if (stacks[stack].call == kNoStack) continue;
    totals[stacks[stack].call] += weights[stack];
    managed += weights[stack];
  }
  // Children come after their parents, so the first to pass is the deepest.
  for (auto call = static_cast<uint32_t>(totals.size()); call-- > 0;) {
    if (totals[call] > managed / 2) {
      use.trunk = stacks.PathTo(call);
      use.trunk_weight = totals[call];
      return;
    }
    const uint32_t parent = stacks.calls()[call].parent;
    if (parent != kNoStack) totals[parent] += totals[call];
  }
}

void Divide(const Recording& recording, const Stacks& stacks, CpuUse& use) {
  std::vector<Work> threads;
  threads.reserve(recording.threads.size());
  for (const recording::Thread& thread : recording.threads) threads.push_back(WorkOf(thread));
  const auto each_sample = [&](const auto& visit) {
    for (const recording::CpuSample& sample : recording.samples) {
      if (recording.threads[sample.thread].process != use.process) continue;
      visit(sample, std::max(threads[sample.thread], stacks[sample.stack].work));
    }
  };
  std::vector<uint64_t> weights(recording.stacks.size());
  each_sample([&](const recording::CpuSample& sample, Work work) {
    (work == Work::kGc    ? use.gc
     : work == Work::kJit ? use.jit
                          : weights[sample.stack]) += sample.weight;
    if (stacks[sample.stack].interpreted) use.interpreted += sample.weight;
  });
  uint64_t compiled = 0;
  each_sample([&](const recording::CpuSample& sample, Work work) {
    if (work != Work::kJit || compiled > use.jit - use.jit / 10) return;
    compiled += sample.weight;
    use.jit_until_ns = sample.time_ns;
  });
  use.hottest = FindHottest(recording, stacks, weights);
  FindTrunk(stacks, weights, use);
}

}  // namespace

std::vector<CpuUse> SurveyCpu(const Recording& recording) {
  std::vector<CpuUse> uses(recording.processes.size());
  uint64_t total = 0;
  for (const recording::CpuSample& sample : recording.samples) {
    const uint32_t process = recording.threads[sample.thread].process;
    uses[process].process = process;
    uses[process].total += sample.weight;
    uses[process].draws += DrawsOf(recording, sample);
    total += sample.weight;
  }
  std::erase_if(uses, [&](const CpuUse& use) {
    return use.draws < kEnoughSamples || use.total < total / 10;
  });
  if (uses.empty()) return uses;
  SortDown(uses, &CpuUse::total);
  const Stacks stacks(recording);
  for (CpuUse& use : uses) Divide(recording, stacks, use);
  return uses;
}

}  // namespace hotwick::analysis::findings
