// What collecting costs, what causes it, and what is never collected.

#include <fmt/core.h>

#include "host/analysis/findings/wording.h"
#include "host/analysis/overview.h"
#include "host/analysis/rate.h"
#include "host/recording/imported.h"

namespace hotwick::analysis::findings {
namespace {

std::string Where(const Site& site) {
  return site.place == nullptr ? "The runtime" : MethodAndLine(*site.place);
}

struct Allocator {
  const Site* site = nullptr;  // Null with too few samples.
  Amount all;                  // Of its process.
};

Allocator FindTopAllocator(const Facts& facts, uint32_t process) {
  if (!facts.events.alloc || !facts.memory) return {};
  Allocator top{RowOf(facts.memory->sites, process)};
  for (const Site& site : facts.memory->sites) {
    if (site.process == process) top.all += site.allocated;
  }
  return top.all.samples < kEnoughSamples ? Allocator{} : top;
}

std::string DescribeAllocator(const Facts& facts, const Allocator& top) {
  const uint64_t rate = facts.has_times() ? PerSecond(top.all.bytes, facts.range.length_ns()) : 0;
  const bool has_type = !top.site->type.starts_with("[unknown");
  return fmt::format("{} allocates {} of the {}{}.", Where(*top.site),
                     Share(top.site->allocated.bytes, top.all.bytes),
                     rate == 0 ? FormatSize(top.all.bytes) : FormatSize(rate) + "/s",
                     has_type ? ", as " + ShortType(top.site->type) : "");
}

// .NET also collects on the program's threads, in code that usually has no symbols.
bool SeesAllOfGc(const Facts& facts, const CpuUse& use) {
  return facts.recording.processes[use.process].runtime != "coreclr";
}

// Empty unless collecting is a burden.
std::string DescribeBurden(const Facts& facts, const Spans& spans, const CpuUse* use) {
  const uint64_t length_ns = facts.range.length_ns();
  const bool pauses = spans.pause_ns >= 100 * kMsNs && Reaches(spans.pause_ns, length_ns, 10);
  std::string cpu =
      use != nullptr && Reaches(use->gc, use->total, pauses ? 5 : 15)
          ? fmt::format("takes {}{} of {}", SeesAllOfGc(facts, *use) ? "" : "at least ",
                        Share(use->gc, use->total), Whole(facts))
          : "";
  const std::string_view joint = cpu.empty() ? "" : ", and ";
  if (pauses) {
    return fmt::format("stops the program for {} of the time{}{}", Share(spans.pause_ns, length_ns),
                       joint, cpu);
  }
  if (spans.longest_pause_ns < 500 * kMsNs) return cpu;
  return fmt::format("stopped the program for {} at {}{}{}", Time(spans.longest_pause_ns),
                     Offset(facts, spans.longest_pause_at_ns), joint, cpu);
}

std::string DescribeHolder(const Site& site) {
  if (site.paths.empty() || site.paths[0].path->steps.empty()) return {};
  return ", and held by " + ShortText(site.paths[0].path->steps[0].name);
}

}  // namespace

void FindLeak(const Facts& facts, Findings& found) {
  if (!facts.events.live || !facts.memory || facts.memory->leaks.empty()) return;
  const std::vector<Leak>& leaks = facts.memory->leaks;
  const Site& site = facts.memory->sites[leaks[0].sites[0]];
  const std::string rate = FormatSize(site.growth_per_second);
  const std::string growth =
      site.trend == Trend::kGrowing
          ? fmt::format("grows by {}/s", rate)
          : fmt::format("grew by {}/s until {}", rate, Offset(facts, site.grew_until_ns));
  const bool sure = facts.memory->has_paths;
  const std::string others =
      leaks.size() == 1 ? "" : fmt::format(" It is the largest of {} leaks.", leaks.size());
  found.push_back(
      {"leak", true, site.process,
       fmt::format("Memory {}: {} of {} stays alive, and {}.", sure ? "leaks" : "may leak",
                   FormatSize(site.leaked_bytes), ShortType(site.type), growth),
       fmt::format("Allocated at {}{}.{}{}", site.place == nullptr ? "the runtime" : Where(site),
                   DescribeHolder(site), others,
                   sure ? "" : " Old garbage can look the same: hotwick leaks tells them apart."),
       LinkTo(Event::kLive, site.place)});
}

void FindGc(const Facts& facts, Findings& found) {
  for (uint32_t process = 0; process < facts.recording.processes.size(); ++process) {
    const Timeline* timeline = facts.events.runtime ? RowOf(facts.timelines, process) : nullptr;
    const Spans spans = timeline != nullptr ? Spans(timeline->collections) : Spans{};
    const CpuUse* use = facts.is_partial() ? nullptr : RowOf(facts.cpu, process);
    const std::string burden = DescribeBurden(facts, spans, use);
    if (burden.empty()) continue;
    Finding finding{"gc", true, process, fmt::format("Garbage collection {}.", burden)};
    if (spans.count != 0) {
      finding.evidence = fmt::format("{} paused it for {}, at most {}.",
                                     Many(spans.count, "collection", "collections"),
                                     Time(spans.pause_ns), Time(spans.longest_pause_ns));
      finding.link = LinkTo(Event::kRuntime);
    } else if (use != nullptr) {
      finding.evidence = fmt::format("The collector has {} of {} samples.", FormatNumber(use->gc),
                                     FormatNumber(use->total));
    }
    if (const Allocator top = FindTopAllocator(facts, process); top.site != nullptr) {
      finding.evidence += " " + DescribeAllocator(facts, top);
      finding.link = LinkTo(Event::kAlloc, top.site->place);
    } else if (facts.recording.settings.alloc_interval_bytes == 0) {
      finding.evidence += recording::IsImported(facts.recording)
                              ? " The file does not say what allocates."
                              : " Record with -e alloc to see what allocates.";
    }
    found.push_back(std::move(finding));
  }
}

void FindAllocator(const Facts& facts, Findings& found) {
  if (!facts.memory || facts.memory->sites.empty()) return;
  const Allocator top = FindTopAllocator(facts, facts.memory->sites[0].process);
  const auto tells_it = [](const Finding& other) { return other.link.event == Event::kAlloc; };
  if (top.site == nullptr || !Reaches(top.site->allocated.bytes, top.all.bytes, 25) ||
      std::ranges::any_of(found, tells_it)) {
    return;
  }
  found.push_back(
      {"allocator", false, top.site->process, DescribeAllocator(facts, top),
       fmt::format("{} of {}, from {} of {} samples.", FormatSize(top.site->allocated.bytes),
                   FormatSize(top.all.bytes), FormatNumber(top.site->allocated.samples),
                   FormatNumber(top.all.samples)),
       LinkTo(Event::kAlloc, top.site->place)});
}

}  // namespace hotwick::analysis::findings
