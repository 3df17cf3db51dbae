#include "host/import/nettrace/samples.h"

#include <algorithm>
#include <array>
#include <utility>

#include "host/import/nettrace/survey.h"

namespace hotwick::imports::nettrace {
namespace {

using recording::CpuSample;
using recording::kNoStack;
using recording::TimedEvent;

constexpr std::string_view kUnknownState = "unknown";
constexpr uint64_t kLongestWait = 100;  // Intervals.

// The starts of methods' names, and the state of a thread that has left managed code in them.
constexpr auto kStates = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"System.Threading.Thread.Sleep", "sleeping"},
    {"System.Threading.Monitor.Enter", "blocked"},
    {"System.Threading.Monitor.ReliableEnter", "blocked"},
    {"System.Threading.Monitor.TryEnter", "blocked"},
    {"System.Threading.Lock.TryEnter", "blocked"},
    {"System.Threading.Monitor.Wait", "waiting"},
    {"System.Threading.WaitHandle.Wait", "waiting"},
    {"System.Threading.Thread.Join", "waiting"},
    {"System.Threading.LowLevelLifoSemaphore.Wait", "waiting"},
    {"System.Threading.ManualResetEventSlim.Wait", "waiting"},
    {"System.Threading.SemaphoreSlim.Wait", "waiting"},
    {"Interop.Sys.WaitForSocketEvents", "io"},
    {"Interop.Sys.Poll", "io"},
    {"Interop.Sys.Accept", "io"},
    {"Interop.Sys.Connect", "io"},
    {"Interop.Sys.Receive", "io"},
    {"Interop.Sys.Read", "io"},
});

}  // namespace

// The outermost counts, since a lock waits by means of a handle.
std::string_view ThreadSamples::StateIn(uint32_t stack) {
  constexpr int kFramesTried = 4;
  const auto [entry, added] = states_.try_emplace(stack, kUnknownState);
  const recording::Recording& all = builder_.recording();
  for (int tried = 0; added && tried < kFramesTried && stack != kNoStack; ++tried) {
    const std::string& name = all.frames[all.stacks[stack].frame].name;
    if (!name.starts_with("System.") && !name.starts_with("Interop.")) break;
    for (const auto& [start, state] : kStates) {
      if (name.starts_with(start)) entry->second = state;
    }
    stack = all.stacks[stack].parent;
  }
  return entry->second;
}

// A thread that runs after the gap is taken to have run in it.
void ThreadSamples::AddDropped(TimedEvent wall, bool runs) {
  wall.stack = builder_.AddCall(kNoStack, builder_.AddMarker(recording::kDroppedFrame));
  builder_.Add(wall, {kUnknownState});
  if (!runs) return;
  builder_.Add(CpuSample{wall.time_ns, wall.thread, wall.stack, wall.weight});
  const uint32_t process = builder_.recording().threads[wall.thread].process;
  builder_.process(process).dropped["full buffer"] += wall.weight;
}

void ThreadSamples::Add(const Event& sample, uint32_t thread, uint32_t stack) {
  const uint64_t interval_ns = builder_.settings().interval_ns;
  const bool runs = IsInManagedCode(sample) && tells_who_runs_;
  Thread& last = threads_[thread];
  if (last.round == round_) ++round_;
  // One that missed a round had no managed frames then.
  const bool follows = last.round != 0 && last.round + 1 == round_;
  TimedEvent wall{.time_ns = sample.time_ns, .thread = thread, .stack = stack};
  if (follows) {
    wall.weight = std::max(sample.time_ns, last.time_ns) / interval_ns - last.time_ns / interval_ns;
    wall.time_ns = last.time_ns;
  }
  const bool has_gap = sample.dropped_by_writer != last.dropped && wall.weight > 1;
  if (has_gap) {
    TimedEvent gap = wall;
    gap.weight = std::exchange(wall.weight, 1) - 1;
    gap.duration_ns = gap.weight * interval_ns;
    wall.time_ns += gap.duration_ns;
    AddDropped(gap, runs);
  }
  wall.duration_ns = wall.weight * interval_ns;
  if (runs) builder_.Add(CpuSample{sample.time_ns, thread, stack, wall.weight});

  const std::string_view state = runs ? "running" : StateIn(stack);
  if (follows && !has_gap && !runs && state != kUnknownState && state == last.state &&
      stack == last.wait.stack && last.wait.weight < kLongestWait) {
    last.wait.weight += wall.weight;
    last.wait.duration_ns += wall.duration_ns;
  } else {
    builder_.Add(std::exchange(last.wait, wall), {std::exchange(last.state, state)});
  }
  last.round = round_;
  last.time_ns = sample.time_ns;
  last.dropped = sample.dropped_by_writer;
}

void ThreadSamples::Finish() {
  for (const auto& [index, thread] : threads_) builder_.Add(thread.wait, {thread.state});
}

}  // namespace hotwick::imports::nettrace
