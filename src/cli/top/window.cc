#include "cli/top/window.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/clock.h"
#include "host/analysis/call_tree.h"
#include "host/analysis/idle.h"
#include "host/analysis/overview.h"
#include "host/analysis/places.h"
#include "host/analysis/tally.h"

namespace hotwick::cli::top {
namespace {

using analysis::CallTree;
using recording::kNoStack;
using recording::Recording;

// Samples come in batches, and the recorder of many threads takes them seldom.
constexpr uint64_t kLeastDelayNs = 250 * base::kNsPerMs;
constexpr uint64_t kMostDelayNs = 2500 * base::kNsPerMs;

uint64_t NewestNs(const Recording& recording, Event event) {
  uint64_t newest_ns = 0;
  if (event == Event::kCpu && !recording.samples.empty()) {
    newest_ns = recording.samples.back().time_ns;
  }
  if (event == Event::kAlloc && !recording.allocations.empty()) {
    newest_ns = recording.allocations.back().time_ns;
  }
  for (const recording::TimedEvent& timed : recording.events) {
    if (analysis::EventOf(timed.kind) != event) continue;
    newest_ns = std::max(newest_ns, timed.time_ns + timed.duration_ns);
  }
  return newest_ns;
}

// It ends where the samples that have arrived do, or rates would read low.
analysis::TimeRange RangeOf(const Window& window, Event event) {
  const Recording& recording = window.recording;
  const uint64_t start_ns = std::max(recording.settings.start_ns, window.since_ns);
  const auto before = [&](uint64_t time_ns, uint64_t by_ns) {
    return std::max(start_ns, time_ns - std::min(time_ns, by_ns));
  };
  const uint64_t to_ns =
      recording.integrity == recording::Integrity::kComplete
          ? before(recording.end_ns + 1, 0)
          : std::clamp(NewestNs(recording, event) + 1, before(recording.end_ns, kMostDelayNs),
                       before(recording.end_ns, kLeastDelayNs));
  return {before(to_ns, window.length_ns), to_ns};
}

uint64_t RemoveIdle(Recording& recording) {
  const analysis::IdleStacks stacks(recording);
  uint64_t idle = 0;
  std::erase_if(recording.events, [&](const recording::TimedEvent& event) {
    if (!stacks.IsIdle(event)) return false;
    idle += event.weight;
    return true;
  });
  return idle;
}

// For each stack, the part of it that the query counts.
std::vector<uint32_t> CutStacks(const Recording& recording, bool own_code) {
  std::vector<bool> is_own;
  for (const recording::Frame& frame : recording.frames) {
    is_own.push_back(own_code && frame.kind == recording::FrameKind::kManaged &&
                     analysis::AuthorOf(frame) == analysis::Author::kProgram);
  }
  std::vector<uint32_t> cuts;
  for (const auto [parent, frame] : recording.stacks) {
    const bool below_own =
        !is_own[frame] && parent != kNoStack && is_own[recording.stacks[cuts[parent]].frame];
    cuts.push_back(below_own ? cuts[parent] : static_cast<uint32_t>(cuts.size()));
  }
  return cuts;
}

Row RowOfThread(const Recording& recording, uint32_t index) {
  const recording::Thread& thread = recording.threads[index];
  return {.pid = recording.processes[thread.process].pid, .tid = thread.tid, .name = thread.name};
}

std::vector<Row> WeighThreads(const Recording& recording, const std::vector<uint32_t>& cuts) {
  std::map<uint32_t, analysis::Tally<std::string_view>> leaves;
  for (const recording::CpuSample& sample : recording.samples) {
    const uint32_t leaf = recording.stacks[cuts[sample.stack]].frame;
    leaves[sample.thread].Add(recording.frames[leaf].name, sample.weight);
  }
  std::vector<Row> rows;
  for (const auto& [index, methods] : leaves) {
    Row& row = rows.emplace_back(RowOfThread(recording, index));
    for (const auto& [name, weight] : methods.sums()) row.self = row.total += weight;
    row.hottest = methods.Heaviest();
  }
  analysis::SortDown(rows, &Row::total);
  return rows;
}

// The node above `node` and its callers, or none unless they are `callees`.
std::optional<uint32_t> Climb(const CallTree& tree, uint32_t node,
                              const std::vector<Row>& callees) {
  for (const Row& callee : callees) {
    if (node == kNoStack || tree.methods[tree.nodes[node].method].name != callee.name) return {};
    node = tree.nodes[node].parent;
  }
  return node;
}

// A recursive method counts at its outermost call, so its callers add up to its total.
std::vector<Row> WeighCallers(const Recording& recording, const std::vector<Row>& callees) {
  const uint32_t pid = callees.front().pid;
  std::vector<uint64_t> weights(recording.stacks.size());
  for (const recording::CpuSample& sample : recording.samples) {
    const uint32_t process = recording.threads[sample.thread].process;
    if (recording.processes[process].pid == pid) weights[sample.stack] += sample.weight;
  }
  const CallTree tree = analysis::BuildCallTree(recording, weights);
  std::map<std::string_view, Row> callers;
  std::vector<uint32_t> outermost;
  for (const CallTree::Node& node : tree.nodes) {
    const bool is_callee = tree.methods[node.method].name == callees.front().name;
    uint32_t call = node.parent == kNoStack ? kNoStack : outermost[node.parent];
    if (call == kNoStack && is_callee) call = static_cast<uint32_t>(outermost.size());
    outermost.push_back(call);
    const auto above = node.self == 0 ? std::nullopt : Climb(tree, call, callees);
    if (!above) continue;
    const CallTree::Method caller = *above == kNoStack
                                        ? CallTree::Method{kNoCaller, recording::FrameKind::kMarker}
                                        : tree.methods[tree.nodes[*above].method];
    Row& row = callers[caller.name];
    if (row.total == 0) row = {.pid = pid, .name = std::string(caller.name), .kind = caller.kind};
    row.total += node.self;
    row.self += is_callee ? node.self : 0;
  }
  std::vector<Row> rows;
  rows.reserve(callers.size());
  for (auto& [name, row] : callers) rows.push_back(std::move(row));
  analysis::SortDown(rows, [](const Row& row) { return std::tie(row.self, row.total); });
  return rows;
}

std::vector<Row> WeighMethods(const Recording& recording) {
  std::vector<Row> rows;
  for (const auto& weight : analysis::Survey(recording, 0).methods) {
    rows.push_back({.pid = weight.pid,
                    .name = std::string(weight.method.name),
                    .kind = weight.method.kind,
                    .self = weight.self,
                    .total = weight.total});
  }
  return rows;
}

}  // namespace

bool Window::Holds(Event event) const {
  return std::ranges::count(analysis::RecordedEvents(recording.settings), event) != 0;
}

Summary Summarize(const Window& window, const Query& query) {
  Recording recording = window.recording;
  Summary summary{.event = query.event,
                  .range = RangeOf(window, query.event),
                  .interval_ns = recording.settings.interval_ns,
                  .processes = recording.processes};
  const uint64_t start_ns = recording.settings.start_ns;
  analysis::ApplyFilter(
      {.from_ns = summary.range.from_ns - start_ns, .to_ns = summary.range.to_ns - start_ns},
      recording);
  if (query.event == Event::kWall && !query.idle) summary.idle = RemoveIdle(recording);
  analysis::Project(query.event, recording);

  const std::vector<uint32_t> cuts = CutStacks(recording, query.own_code);
  summary.threads = WeighThreads(recording, cuts);
  for (const Row& thread : summary.threads) summary.threads_total += thread.total;
  if (query.thread) {
    std::erase_if(recording.samples, [&](const recording::CpuSample& sample) {
      return !query.thread->Is(RowOfThread(recording, sample.thread));
    });
  }
  // Before the cut, which would hide some.
  summary.losses = analysis::CountLosses(recording);
  summary.total = summary.losses.total;
  // Each interval of wall time is accounted for, though a long stay is one event.
  summary.draws = query.event == Event::kWall ? summary.total : recording.samples.size();
  summary.too_few_samples = summary.draws < analysis::kEnoughSamples;

  for (recording::CpuSample& sample : recording.samples) sample.stack = cuts[sample.stack];
  summary.methods =
      query.callees.empty() ? WeighMethods(recording) : WeighCallers(recording, query.callees);
  return summary;
}

}  // namespace hotwick::cli::top
