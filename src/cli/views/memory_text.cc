#include "cli/views/memory_text.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "cli/units.h"
#include "cli/views/leaks_text.h"
#include "cli/views/report_parts.h"
#include "host/analysis/losses.h"
#include "host/analysis/short_names.h"
#include "host/recording/imported.h"
#include "host/recording/untimed.h"

namespace hotwick::cli {
namespace {

using analysis::Bucket;
using analysis::Site;

struct Rows {
  size_t sites, types, leaks, live_sites, census, promoted;
};

// By Detail.
constexpr std::array<Rows, 3> kRows = {
    {{4, 0, 1, 3, 0, 0}, {5, 3, 2, 4, 3, 2}, {15, 8, 3, 8, 5, 3}}};

// As in "12.0% 0s-1s, 88.0% 10s+". A bucket's range ends `gap` before the next one's start.
std::string DescribeBuckets(const std::vector<Bucket>& buckets, uint64_t total,
                            std::string (*spell)(uint64_t), uint64_t gap) {
  std::string text;
  for (size_t i = 0; i < buckets.size(); ++i) {
    if (buckets[i].bytes == 0) continue;
    const uint64_t from = buckets[i].from;
    const uint64_t to = i + 1 < buckets.size() ? buckets[i + 1].from - gap : UINT64_MAX;
    text += fmt::format("{}{}", text.empty() ? "" : ", ", spell(from));
    if (to != from) text += to == UINT64_MAX ? " or more" : " to " + spell(to);
    text += fmt::format(" ({})", Percent(buckets[i].bytes, total));
  }
  return text;
}

class Sections {
 public:
  Sections(const HeapView& view, Detail detail, Screen& screen)
      : view_(view),
        memory_(view.memory),
        detail_(detail),
        rows_(kRows.at(static_cast<size_t>(detail))),
        screen_(screen) {}

  void Allocations(bool with_processes) {
    const std::string rate =
        view_.duration_ns() == 0
            ? ""
            : fmt::format(", {}/s", FormatSize(view_.PerSecond(memory_.allocated.bytes)));
    screen_.Heading(fmt::format("{} allocated{}{}: {} at {}", FormatSize(memory_.allocated.bytes),
                                During(view_.duration_ns()), rate,
                                Count(memory_.allocated.samples, "sample", "samples"), Interval()));
    if (with_processes) ShowProcesses(view_.recording, screen_);
    if (memory_.sites.empty()) return;
    if (detail_ == Detail::kFull && has_times_) {
      screen_.Line("Rate: " + Plot(memory_.allocated_over_time));
    }
    Table(" Share    Bytes        Objects  Allocation sites");
    for (const Site& site : First(memory_.sites, rows_.sites)) {
      SiteRow(Cells(site.allocated, memory_.allocated), site);
    }
    if (rows_.types != 0) Table(" Share    Bytes        Objects  Allocated types");
    for (const analysis::TypeAmount& type : First(memory_.types, rows_.types)) {
      TypeRow(Cells(type.allocated, memory_.allocated), type.type);
    }
  }

  void LiveObjects(bool with_processes) {
    if (!has_times_) return LiveSums();
    screen_.Heading(fmt::format("{} live of what was allocated in {}, after {}: {} at {}",
                                FormatSize(memory_.live.bytes), Time(view_.duration_ns()),
                                Count(memory_.collections, "collection", "collections"),
                                Count(memory_.live.samples, "sample", "samples"), Interval()));
    if (with_processes) ShowProcesses(view_.recording, screen_);
    if (detail_ != Detail::kSummary) History();
    Gap();
    ShowLeaks(view_, rows_.leaks, screen_);
    LiveSites();
    Promotions();
    Generations();
    for (const recording::HeapWalk* walk : First(memory_.walks, 2)) Census(*walk);
  }

  void Digest(analysis::EventSet events) {
    rows_.sites = 2;
    if (events.alloc) Allocations(false);
    if (events.live) screen_.Paragraph("Live", DescribeLive());
    const auto losses = analysis::CountLostBytes(view_.recording, analysis::Event::kAlloc);
    if (losses.dropped + losses.broken + losses.unnamed + losses.truncated == 0) return;
    screen_.List("Lost", analysis::DescribeLosses(losses, FormatSize));
  }

  void Caveats(analysis::EventSet events) {
    Gap();
    if (events.live && has_times_) ShowLiveCaveats(view_, screen_);
    if (!events.cpu) ShowNotes(view_.recording, screen_);
    const std::string advice = recording::HowToSampleMore(view_.recording, "--alloc-interval");
    if (memory_.allocated.samples == 0) {
      screen_.Warning("Warning", "No allocation was sampled. " + advice);
    } else if (view_.has_too_few_samples()) {
      screen_.Warning(
          "Warning",
          fmt::format("Too few samples to tell: a share may be {:.0f} points off. {}",
                      98 / std::sqrt(static_cast<double>(memory_.allocated.samples)), advice));
    }
    const auto losses = analysis::CountLostBytes(view_.recording, analysis::Event::kAlloc);
    screen_.List("Lost", analysis::DescribeLosses(losses, FormatSize));
  }

 private:
  std::string Interval() const { return FormatSize(view_.recording.settings.alloc_interval_bytes); }

  // Of an imported profile, which tells no ages.
  void LiveSums() {
    screen_.Heading(fmt::format("{} live: {} at {}", FormatSize(memory_.live.bytes),
                                Count(memory_.live.samples, "sample", "samples"), Interval()));
    const std::vector<const Site*> sites = MostLive(memory_.sites);
    if (!sites.empty()) Table(" Share    Bytes        Objects  Live sites");
    for (const Site* site : First(sites, rows_.sites))
      SiteRow(Cells(site->live, memory_.live), *site);
    Gap();
    screen_.Line("One profile cannot show a leak: compare two with 'hotwick diff -e live'.");
  }

  std::string DescribeLive() const {
    if (!has_times_) return FormatSize(memory_.live.bytes) + ".";
    if (!memory_.knows_live()) return "not known, as no collection ran.";
    const std::string live = fmt::format("{} after {}", FormatSize(memory_.live.bytes),
                                         Count(memory_.collections, "collection", "collections"));
    if (memory_.leaks.empty()) return live + "; no leak found.";
    const analysis::Leak& leak = memory_.leaks.front();
    return fmt::format("{}; {} may be a leak: {}", live, FormatSize(leak.bytes),
                       FitSite(view_, memory_.sites[leak.sites.front()], Screen::kColumns));
  }

  void Gap() {
    if (detail_ != Detail::kSummary) screen_.Gap();
  }

  void Table(std::string_view heading) {
    Gap();
    screen_.Heading(heading);
  }

  static std::string Cells(const analysis::Amount& amount, const analysis::Amount& all) {
    // An imported file may have bytes without the sizes of objects.
    const bool unknown = amount.bytes != 0 && amount.objects == 0;
    return fmt::format("{:>6}  {:>7}  {:>13}  ", Percent(amount.bytes, all.bytes),
                       FormatSize(amount.bytes),
                       unknown ? "?" : FormatNumber(amount.whole_objects()));
  }

  void SiteRow(const std::string& cells, const Site& site) {
    screen_.Line(cells + FitSite(view_, site, Screen::kColumns - cells.size()));
  }

  void TypeRow(const std::string& cells, std::string_view type) {
    screen_.Line(cells + analysis::FitType(type, Screen::kColumns - cells.size()));
  }

  void History() {
    if (const uint64_t most = std::ranges::max(memory_.heap_over_time); most != 0) {
      screen_.Line(fmt::format("Heap: {} at most {} in use", Plot(memory_.heap_over_time),
                               FormatSize(most)));
    }
    if (memory_.live.bytes == 0) return;
    screen_.Line(fmt::format("Live: {} at most {}", Plot(memory_.live_over_time),
                             FormatSize(std::ranges::max(memory_.live_over_time))));
    if (detail_ != Detail::kFull) return;
    screen_.List("Age", DescribeBuckets(memory_.by_age, memory_.live.bytes, Time, 0));
    screen_.List("Collections survived",
                 DescribeBuckets(memory_.by_survived, memory_.live.bytes, FormatNumber, 1));
  }

  void LiveSites() {
    const std::vector<const Site*> sites = MostLive(memory_.sites);
    if (!sites.empty()) Table("   Live      Growth     Age  Survived  Live sites");
    for (const Site* site : First(sites, rows_.live_sites)) {
      const std::string growth = site->trend == analysis::Trend::kGrowing
                                     ? fmt::format("+{}/s", FormatSize(site->growth_per_second))
                                     : std::string(NameOf(site->trend));
      SiteRow(fmt::format("{:>7}  {:>10}  {:>6}  {:>8}  ", FormatSize(site->live.bytes), growth,
                          Time(site->age_ns), site->survived),
              *site);
    }
  }

  void Promotions() {
    const std::vector<const Site*> sites = MostPromoted(memory_.sites);
    if (sites.empty() || rows_.promoted == 0) return;
    Table(fmt::format("  Bytes  Of site  Promoted, and then died{}",
                      memory_.generations.empty() ? " (approximate)" : ""));
    for (const Site* site : First(sites, rows_.promoted)) {
      SiteRow(fmt::format("{:>7}  {:>7}  ", FormatSize(site->promoted_bytes),
                          Percent(site->promoted_bytes, site->allocated.bytes)),
              *site);
    }
  }

  void Generations() {
    if (!memory_.generations.empty()) Table("  Count     Time  Survived    Moved  Collections");
    for (const analysis::GenerationTotal& total : First(memory_.generations, 4)) {
      screen_.Line(fmt::format("{:>7}  {:>7}  {:>8}  {:>7}  of generation {}", total.collections,
                               Time(total.duration_ns), FormatSize(total.survived_bytes),
                               FormatSize(total.moved_bytes), total.generation));
    }
  }

  void Census(const recording::HeapWalk& walk) {
    if (walk.census.empty() || rows_.census == 0) return;
    Table(fmt::format(" Share    Bytes        Objects  Census of the whole heap{}",
                      view_.has_several_processes()
                          ? fmt::format(" of process {}", view_.Pid(walk.process))
                          : ""));
    for (const recording::TypeCount& count : First(walk.census, rows_.census)) {
      TypeRow(fmt::format("{:>6}  {:>7}  {:>13}  ", Percent(count.bytes, walk.bytes),
                          FormatSize(count.bytes), FormatNumber(count.objects)),
              count.type);
    }
  }

  const HeapView& view_;
  const analysis::Memory& memory_;
  Detail detail_;
  Rows rows_;
  Screen& screen_;
  bool has_times_ = recording::HasTimes(view_.recording);
};

}  // namespace

void ShowMemory(const HeapView& view, analysis::EventSet events, Detail detail, Screen& screen) {
  Sections sections(view, detail, screen);
  if (events.alloc) sections.Allocations(!events.cpu);
  if (events.alloc && events.live) screen.Gap();
  if (events.live) sections.LiveObjects(!events.cpu && !events.alloc);
  sections.Caveats(events);
}

void ShowMemoryDigest(const HeapView& view, analysis::EventSet events, Screen& screen) {
  Sections(view, Detail::kSummary, screen).Digest(events);
}

}  // namespace hotwick::cli
