#include "cli/views/memory_json.h"

#include <fmt/core.h>

#include <span>

#include "cli/views/json_parts.h"
#include "host/os/text.h"

namespace hotwick::cli {
namespace {

using analysis::Site;
using analysis::TypeAmount;
using os::JsonString;

constexpr size_t kLeaksCensusRows = 20;

std::string SpellNumbers(const std::vector<uint64_t>& numbers) {
  return Join(numbers, [](uint64_t number) { return std::to_string(number); });
}

// Members. The stack leaves out the type.
std::string SpellSite(const HeapView& view, const Site& site) {
  std::vector<uint32_t> frames;
  recording::ListFrames(view.recording, view.recording.stacks[site.stack].parent, frames);
  const auto name = [&](uint32_t frame) { return JsonString(view.recording.frames[frame].name); };
  return fmt::format(R"("type":{},"pid":{},"site":{},"stack":[{}])", JsonString(site.type),
                     view.Pid(site.process), SpellPlace(site.place, site.via), Join(frames, name));
}

// Members.
std::string SpellPath(const recording::HeapPath& path) {
  return fmt::format(
      R"("path":[{}],"repeats":[{}])",
      Join(path.steps, [](const auto& step) { return JsonString(step.name); }),
      Join(path.steps, [](const auto& step) { return std::to_string(step.repeats); }));
}

// Members.
std::string SpellLiveSite(const HeapView& view, const Site& site, uint64_t bytes) {
  const auto held = [](const analysis::HeldBy& by) {
    return fmt::format(R"({{"live_bytes":{},{}}})", by.bytes, SpellPath(*by.path));
  };
  constexpr size_t kOtherPaths = 5;
  const auto others = std::span(site.paths).subspan(site.paths.empty() ? 0 : 1);
  return fmt::format(
      R"({},"live_bytes":{},"live_objects":{},"samples":{},"trend":"{}",)"
      R"("growth_bytes_per_second":{},"age_ns":{},"collections_survived":{},{},"other_paths":[{}])",
      SpellSite(view, site), bytes, site.live.whole_objects(), site.live.samples,
      NameOf(site.trend), site.growth_per_second, site.age_ns, site.survived,
      SpellPath(site.paths.empty() ? recording::HeapPath() : *site.paths.front().path),
      Join(others, held, kOtherPaths));
}

std::string SpellLeak(const HeapView& view, const analysis::Leak& leak) {
  const auto members = [&](uint32_t index) {
    const Site& site = view.memory.sites[index];
    return SpellLiveSite(view, site, site.leaked_bytes);
  };
  return fmt::format(R"({{{},"total_bytes":{},"parts":[{}]}})", members(leak.sites.front()),
                     leak.bytes, Join(std::span(leak.sites).subspan(1), [&](uint32_t index) {
                       return "{" + members(index) + "}";
                     }));
}

// Members.
std::string SpellWalks(const HeapView& view, size_t census_rows) {
  uint64_t pause_ns = 0;
  std::string census;
  for (const recording::HeapWalk* walk : view.memory.walks) {
    pause_ns = std::max(pause_ns, walk->pause_ns);
    const auto row = [&](const recording::TypeCount& count) {
      return fmt::format(R"({{"type":{},"pid":{},"objects":{},"bytes":{}}})",
                         JsonString(count.type), view.Pid(walk->process), count.objects,
                         count.bytes);
    };
    if (!census.empty() && !walk->census.empty()) census += ',';
    census += Join(walk->census, row, census_rows);
  }
  const auto spell = [&](const recording::HeapWalk* walk) {
    return fmt::format(R"({{"pid":{},"pause_ns":{},"problem":{},"objects":{},"bytes":{}}})",
                       view.Pid(walk->process), walk->pause_ns,
                       walk->problem.empty() ? "null" : JsonString(walk->problem), walk->objects,
                       walk->bytes);
  };
  return fmt::format(R"("has_paths":{},"pause_ns":{},"walks":[{}],"census":[{}])",
                     view.memory.has_paths, pause_ns, Join(view.memory.walks, spell), census);
}

// Members.
std::string SpellFindings(const HeapView& view, size_t census_rows) {
  const analysis::Memory& memory = view.memory;
  const auto released = [&](const Site* site) {
    return fmt::format(R"({{{},"bytes":{}}})", SpellSite(view, *site), site->released_bytes);
  };
  return fmt::format(
      R"("leaks":[{}],"known":{},"smallest_leak_bytes":{},"live_bytes":{},"collections":{},)"
      R"("thinned_samples":{},"released":[{}],{})",
      Join(memory.leaks, [&](const auto& leak) { return SpellLeak(view, leak); }),
      memory.knows_live(), memory.smallest_leak, memory.live.bytes, memory.collections,
      memory.thinned_samples, Join(MostReleased(memory.sites), released),
      SpellWalks(view, census_rows));
}

// Members.
std::string SpellAmount(const analysis::Amount& amount) {
  return fmt::format(R"("bytes":{},"objects":{},"samples":{})", amount.bytes,
                     amount.whole_objects(), amount.samples);
}

std::string SpellBuckets(const std::vector<analysis::Bucket>& buckets, std::string_view key) {
  return Join(buckets, [&](const analysis::Bucket& bucket) {
    return fmt::format(R"({{"{}":{},"live_bytes":{}}})", key, bucket.from, bucket.bytes);
  });
}

std::string SpellGeneration(const analysis::GenerationTotal& total) {
  return fmt::format(
      R"({{"generation":{},"collections":{},"duration_ns":{},"survived_bytes":{},"moved_bytes":{}}})",
      total.generation, total.collections, total.duration_ns, total.survived_bytes,
      total.moved_bytes);
}

std::string SpellLost(const HeapView& view, analysis::Event event) {
  return SpellLosses(analysis::CountLostBytes(view.recording, event));
}

}  // namespace

std::string SpellHeapOrigin(const recording::Recording& recording) {
  std::vector<uint64_t> samples(recording.processes.size());
  for (const auto& allocation : recording.allocations) {
    ++samples[recording.threads[allocation.thread].process];
  }
  const auto spell = [&](const recording::Process& process) {
    return SpellProcess(process, samples[&process - recording.processes.data()]);
  };
  return fmt::format(R"({},"processes":[{}])", SpellOrigin(recording),
                     Join(recording.processes, spell));
}

std::string SpellAllocations(const HeapView& view, size_t row_limit) {
  const analysis::Memory& memory = view.memory;
  const auto site = [&](const Site& row) {
    return fmt::format("{{{},{}}}", SpellSite(view, row), SpellAmount(row.allocated));
  };
  const auto type = [](const TypeAmount& row) {
    return fmt::format(R"({{"type":{},{}}})", JsonString(row.type), SpellAmount(row.allocated));
  };
  return fmt::format(
      R"({{"interval_bytes":{},{},"bytes_per_second":{},"too_few_samples":{},"lost":{},)"
      R"("sites":[{}],"types":[{}]}})",
      view.recording.settings.alloc_interval_bytes, SpellAmount(memory.allocated),
      view.PerSecond(memory.allocated.bytes), view.has_too_few_samples(),
      SpellLost(view, analysis::Event::kAlloc), Join(memory.sites, site, row_limit),
      Join(memory.types, type, row_limit));
}

std::string SpellLiveObjects(const HeapView& view, size_t row_limit) {
  const analysis::Memory& memory = view.memory;
  const auto site = [&](const Site* row) {
    return fmt::format(R"({{{},"live_over_time":[{}]}})",
                       SpellLiveSite(view, *row, row->live.bytes),
                       SpellNumbers(row->live_over_time));
  };
  const auto type = [](const TypeAmount* row) {
    return fmt::format(R"({{"type":{},"live_bytes":{},"live_objects":{}}})", JsonString(row->type),
                       row->live.bytes, row->live.whole_objects());
  };
  const auto promoted = [&](const Site* row) {
    return fmt::format(R"({{{},"bytes":{}}})", SpellSite(view, *row), row->promoted_bytes);
  };
  return fmt::format(
      R"({{{},"samples":{},"lost":{},"sites":[{}],"types":[{}],"times_ns":[{}],)"
      R"("live_over_time":[{}],"heap_over_time":[{}],"by_age":[{}],"by_survived":[{}],)"
      R"("promoted":[{}],"generations":[{}]}})",
      SpellFindings(view, row_limit), memory.live.samples, SpellLost(view, analysis::Event::kLive),
      Join(MostLive(memory.sites), site, row_limit), Join(MostLive(memory.types), type, row_limit),
      SpellNumbers(memory.times_ns), SpellNumbers(memory.live_over_time),
      SpellNumbers(memory.heap_over_time), SpellBuckets(memory.by_age, "from_ns"),
      SpellBuckets(memory.by_survived, "from"),
      Join(MostPromoted(memory.sites), promoted, row_limit),
      Join(memory.generations, SpellGeneration));
}

std::string FormatLeaksJson(const HeapView& view) {
  return fmt::format(R"({{{},"allocated_bytes":{},"lost":{},{}}})"
                     "\n",
                     SpellFindings(view, kLeaksCensusRows), view.memory.allocated.bytes,
                     SpellLost(view, analysis::Event::kAlloc), SpellHeapOrigin(view.recording));
}

}  // namespace hotwick::cli
