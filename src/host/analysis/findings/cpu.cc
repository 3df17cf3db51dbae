// Where the CPU goes, and whether there is enough of it.

#include <fmt/core.h>

#include <cmath>

#include "host/analysis/findings/wording.h"
#include "host/analysis/lines.h"
#include "host/analysis/overview.h"
#include "host/analysis/places.h"
#include "host/analysis/short_names.h"
#include "host/recording/imported.h"

namespace hotwick::analysis::findings {
namespace {

std::string SpellPath(const std::vector<const recording::Frame*>& path) {
  constexpr size_t kPathColumns = 76;
  std::vector<CallTree::Method> methods;
  methods.reserve(path.size());
  for (const auto& frame : path) {
    // What starts a thread or runs a pool tells nothing.
    const bool only_starts = methods.empty() && AuthorOf(*frame) == Author::kCore;
    if (!only_starts || &frame + 2 >= path.data() + path.size())
      methods.push_back({NameWithoutLine(frame->name), frame->kind});
  }
  return FitPath(methods, kPathColumns);
}

// With the margin that holds 19 times in 20.
std::string CountSamples(const CpuUse& use, uint64_t weight) {
  const double share = static_cast<double>(weight) / static_cast<double>(use.total);
  const double points = 196 * std::sqrt(share * (1 - share) / static_cast<double>(use.draws));
  return fmt::format("{} of {} samples (±{:.0f}%)", FormatNumber(weight), FormatNumber(use.total),
                     std::max(points, 1.0));
}

Finding DescribeHotMethod(const Facts& facts, const CpuUse& use) {
  const HotMethod& hot = use.hottest;
  Finding finding{"hot-method",
                  false,
                  use.process,
                  fmt::format("{} takes {} of {}", ShortMethod(*hot.frame),
                              Share(hot.weight, use.total), Whole(facts)),
                  CountSamples(use, hot.weight),
                  LinkTo(Event::kCpu, hot.frame)};
  if (Reaches(hot.callee_weight, hot.weight, 25)) {
    finding.claim += fmt::format(", {} of that in {}", Share(hot.callee_weight, hot.weight),
                                 ShortMethod(*hot.callee));
  }
  if (hot.path.size() > 1) {
    finding.evidence += fmt::format(", {} of them through {}", Share(hot.path_weight, hot.weight),
                                    SpellPath(hot.path));
  }
  finding.claim += '.';
  finding.evidence += '.';
  return finding;
}

Finding DescribeSpread(const Facts& facts, const CpuUse& use) {
  const std::string hottest =
      fmt::format("the hottest method, {}, has {}", ShortMethod(*use.hottest.frame),
                  Share(use.hottest.weight, use.total));
  if (!Reaches(use.trunk_weight, use.total, 15)) {
    return {"flat-profile",
            false,
            use.process,
            fmt::format("No method or call path dominates {}.", Whole(facts)),
            fmt::format("Of {} samples, {}.", FormatNumber(use.total), hottest),
            LinkTo(Event::kCpu)};
  }
  return {"hot-path",
          false,
          use.process,
          fmt::format("{} of {} is spread over what {} calls.", Share(use.trunk_weight, use.total),
                      Whole(facts), ShortMethod(*use.trunk.back())),
          fmt::format("{} go through {}; {}.", CountSamples(use, use.trunk_weight),
                      SpellPath(use.trunk), hottest),
          LinkTo(Event::kCpu, use.trunk.back())};
}

// The samples that were taken, and their weights.
std::pair<uint64_t, uint64_t> CountDraws(const recording::Recording& recording) {
  std::pair<uint64_t, uint64_t> sums;
  for (const recording::CpuSample& sample : recording.samples) {
    sums.first += DrawsOf(recording, sample);
    sums.second += sample.weight;
  }
  return sums;
}

}  // namespace

void FindHotCode(const Facts& facts, Findings& found) {
  for (const CpuUse& use : facts.cpu) {
    if (use.hottest.frame == nullptr) continue;
    if (Reaches(use.hottest.weight, use.total, 15)) {
      found.push_back(DescribeHotMethod(facts, use));
    } else if (Reaches(use.trunk_weight, use.total, 15) ||
               !Reaches(use.gc + use.jit, use.total, 50)) {
      found.push_back(DescribeSpread(facts, use));
    }
  }
}

void FindWarmUp(const Facts& facts, Findings& found) {
  for (const CpuUse& use : facts.cpu) {
    if (facts.is_partial() || !Reaches(use.jit, use.total, 15)) continue;
    Finding finding{"jit-warm-up", true, use.process,
                    fmt::format("The code is warming up: the JIT compiler takes {} of {}.",
                                Share(use.jit, use.total), Whole(facts)),
                    CountSamples(use, use.jit)};
    if (Reaches(use.interpreted, use.total, 2)) {
      finding.evidence += fmt::format(", and {} is interpreted", Share(use.interpreted, use.total));
    }
    finding.link.range = PartOf(facts, {facts.range.from_ns, use.jit_until_ns});
    finding.evidence +=
        finding.link.range
            ? fmt::format(". Most of it is over by {0}: --from {0} shows the warm code.",
                          Offset(facts, use.jit_until_ns))
            : ". Record later, or for longer, to see the warm code.";
    found.push_back(std::move(finding));
  }
}

void FindThrottling(const Facts& facts, Findings& found) {
  for (const Timeline& timeline : facts.timelines) {
    const Counter* held = timeline.FindCounter("throttled_ns");
    if (held == nullptr || held->total < 100 * kMsNs ||
        !Reaches(held->total, facts.range.length_ns(), 5)) {
      continue;
    }
    TimeRange range{UINT64_MAX, 0};
    size_t times = 0;
    uint64_t before_ns = held->from_ns;
    for (const auto [time_ns, value] : held->readings) {
      if (value != 0) range = {std::min(range.from_ns, before_ns), time_ns};
      times += value != 0 ? 1 : 0;
      before_ns = time_ns;
    }
    const Event event = facts.events.runtime ? Event::kRuntime
                        : facts.events.cpu   ? Event::kCpu
                                             : Event::kWall;
    found.push_back(
        {"throttling",
         true,
         timeline.process,
         fmt::format("Its cgroup's CPU limit throttles it: its threads were held for {}.",
                     Time(held->total)),
         fmt::format("That is summed over cores, from {} of {} readings in {}. Raise the limit.",
                     times, held->readings.size(), Time(facts.range.length_ns())),
         {event, "", PartOf(facts, range)}});
  }
}

void FindIdleCpu(const Facts& facts, Findings& found) {
  const recording::Settings& settings = facts.recording.settings;
  const uint64_t length_ns = facts.range.length_ns();
  // Other profilers' samples may leave out native code, or some of the threads.
  const bool sees_all_cpu = !recording::IsImported(facts.recording) &&
                            std::ranges::any_of(facts.recording.processes, [](const auto& process) {
                              return !process.trigger.empty();
                            });
  const bool throttled = std::ranges::count(found, "throttling", &Finding::rule) != 0;
  if (!facts.events.cpu || settings.groups.has(recording::EventGroup::kWall) ||
      settings.interval_ns == 0 || !sees_all_cpu || facts.is_partial() ||
      length_ns < 2 * kSecondNs || throttled) {
    return;
  }
  const uint64_t cpu_ns = CountDraws(facts.recording).second * settings.interval_ns;
  if (Reaches(cpu_ns, length_ns, 10)) return;
  found.push_back({"idle-cpu", false, 0, "It hardly uses the CPU. If it is slow, it is waiting.",
                   fmt::format("{} of CPU in {}. Record with -e wall,locks to see what for.",
                               Time(cpu_ns), Time(length_ns))});
}

void FindTooFewSamples(const Facts& facts, Findings& found) {
  const auto check = [&](Event event, uint64_t draws, std::string_view what,
                         std::string_view option) {
    if (draws >= kEnoughSamples) return;
    found.push_back({"too-few-samples", false, 0, fmt::format("Too few samples to tell {}.", what),
                     fmt::format("It takes {}, and this has {}. {}", kEnoughSamples, draws,
                                 recording::HowToSampleMore(facts.recording, option)),
                     LinkTo(event)});
  };
  if (facts.events.cpu) {
    const bool of_cpu = facts.recording.settings.interval_ns != 0;
    check(Event::kCpu, CountDraws(facts.recording).first,
          of_cpu ? "where the CPU goes" : "what dominates", "-i");
  } else if (facts.events.alloc && facts.memory) {
    check(Event::kAlloc, facts.memory->allocated.samples, "what allocates", "--alloc-interval");
  }
}

}  // namespace hotwick::analysis::findings
