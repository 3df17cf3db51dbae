#include "cli/probe/outcome.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/views/event_view.h"

namespace hotwick::cli {
namespace {

constexpr size_t kMostNearNames = 8;

double InPercent(uint32_t share) { return 100.0 * share / wire::kWholeShare; }

}  // namespace

std::vector<std::string> DescribeLosses(const probe::Progress& progress) {
  wire::TallyRecord all{};
  for (const probe::Site& site : progress.sites) {
    all.thinned += site.tally.thinned != 0 ? 1 : 0;
    all.limited += site.tally.limited;
    all.dropped += site.tally.dropped;
    all.undecided += site.tally.undecided;
  }
  std::vector<std::string> sentences;
  const auto add = [&](uint64_t count, const std::string& thing, std::string_view rest) {
    if (count != 0)
      sentences.push_back(fmt::format("{} {}", Many(count, thing, thing + "s"), rest));
  };
  add(all.limited, "hit",
      "over the rate limit went unshown; narrow it with --when, or raise --rate");
  add(all.dropped, "hit", "came faster than they could be handed over, and went unshown");
  add(all.undecided, "time",
      "--when was neither true nor false, and counted as false; first because " + progress.doubt);
  add(all.thinned, "method",
      fmt::format("ran so often that one call in {} was timed: counts are exact, but the longest "
                  "call may have gone unseen; --time-all times each",
                  wire::kThinning));
  add(progress.left_out, "method",
      fmt::format("found no room: a probe takes at most {}; narrow the glob", wire::kMaxSites));
  add(progress.malformed, "record", "from the agent made no sense, and went unshown");
  return sentences;
}

void ProbeOutcome::Add(const probe::Progress& progress) {
  // A short program can end before the agent has said so, but a call shows that it was in place.
  const auto was_called = [](const probe::Site& site) { return site.calls() != 0; };
  armed_ |= progress.armed || std::ranges::any_of(progress.sites, was_called);
  has_sites_ |= !progress.sites.empty();
  has_refusals_ |= !progress.refusals.empty();
  waiting_ |= progress.waiting;
  matched_.insert(progress.matched.begin(), progress.matched.end());
  for (const auto& [pattern, names] : progress.near_names) {
    std::vector<std::string>& known = near_names_[pattern];
    for (const std::string& name : names) {
      if (known.size() < kMostNearNames && std::ranges::count(known, name) == 0)
        known.push_back(name);
    }
  }
  if (progress.cost == 0) return;
  too_costly_ = fmt::format(
      "the probe turned itself off: it took {:.0f}% of a core, most of it in {}, and --max-cost is "
      "{:g}%; probe a method that runs less often, or raise that",
      InPercent(progress.cost), progress.costliest, InPercent(plan_.max_cost));
}

bool ProbeOutcome::IsHopeless(const probe::Progress& progress) const {
  return plan_.wait == 0 && !progress.waiting &&
         (progress.sites.empty() || progress.matched.size() < plan_.pattern_count);
}

std::string ProbeOutcome::Target(uint32_t pattern) const {
  return fmt::format("'{}'", plan_.patterns[pattern].view());
}

std::string ProbeOutcome::DescribeUnmatched(uint32_t pattern) const {
  const std::string_view noun = plan_.kind == wire::ProbeKind::kLog     ? "source file"
                                : plan_.kind == wire::ProbeKind::kWatch ? "field"
                                                                        : "method";
  std::string text = fmt::format("no {} matches {}", noun, Target(pattern));
  if (const auto near = near_names_.find(pattern); near != near_names_.end()) {
    text += fmt::format("; the nearest: {}", fmt::join(near->second, ", "));
  }
  return text;
}

Status ProbeOutcome::Judge() const {
  if (!too_costly_.empty()) return Error{too_costly_};
  if (!armed_) return Fail("stopped before the probe was in place");
  std::vector<std::string> problems;
  for (uint32_t pattern = 0; pattern < plan_.pattern_count && !waiting_; ++pattern) {
    if (!matched_.contains(pattern)) problems.push_back(DescribeUnmatched(pattern));
  }
  if (!problems.empty()) {
    return Fail("{}{}", fmt::join(problems, "; "),
                plan_.wait != 0 ? "" : "; for a class that is loaded later, add --wait");
  }
  if (has_sites_ || (waiting_ && !has_refusals_)) return {};
  return Fail("nothing that matches {} can be probed", Target(0));
}

std::string ProbeOutcome::Remark() const {
  if (!waiting_ || has_refusals_) return {};
  for (uint32_t pattern = 0; pattern < plan_.pattern_count; ++pattern) {
    if (!has_sites_ || !matched_.contains(pattern)) {
      return fmt::format("nothing that matches {} was loaded while the probe ran", Target(pattern));
    }
  }
  return {};
}

}  // namespace hotwick::cli
