#include "host/recorder/flight/rule_watch.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/clock.h"
#include "host/analysis/amounts.h"
#include "wire/probe_plan.h"

namespace hotwick::recorder {
namespace {

using analysis::FormatSize;
using analysis::Time;
using recording::EventKind;
using Kind = SaveRule::Kind;

// Readings come about twice a second. Over less time, one busy moment would count as a level.
constexpr uint64_t kCpuPeriodNs = 900 * base::kNsPerMs;
constexpr uint64_t kLimitPeriodNs = 60 * base::kNsPerSecond;

uint64_t Scale(uint64_t value, uint64_t times, uint64_t per) {
  return static_cast<uint64_t>(std::min<__uint128_t>(__uint128_t{value} * times / per, UINT64_MAX));
}

std::string WithoutTypeArguments(std::string_view name) {
  std::string plain;
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    // "<init>" and "<Main>$" are names.
    const bool opens = name[at] == '<' && (depth != 0 || (at != 0 && name[at - 1] != '.'));
    if (depth == 0 && !opens) plain += name[at];
    depth += opens ? 1 : name[at] == '>' && depth != 0 ? -1 : 0;
  }
  return plain;
}

std::string DescribeLevel(Kind kind, uint64_t value, uint64_t limit) {
  if (kind == Kind::kCpu) {
    return fmt::format("the process used {}% of a core", value / (wire::kWholeShare / 100));
  }
  std::string text =
      fmt::format("{} {}", kind == Kind::kHeap ? "the heap held" : "the resident memory was",
                  FormatSize(value));
  if (limit != 0) text += fmt::format(", {}% of {}", Scale(value, 100, limit), FormatSize(limit));
  return text;
}

// How `event` meets a rule that is not about a level, if it does.
std::optional<std::string> Meets(const SaveRule& rule, const recording::TimedEvent& event,
                                 const recording::EventTexts& texts) {
  if (rule.kind == Kind::kGc && event.kind == EventKind::kGc) {
    const uint64_t ns = event.numbers[0] != wire::kNotKnown ? event.numbers[0] : event.duration_ns;
    if (ns > rule.above) return "a collection paused the program for " + Time(ns);
  } else if (rule.kind == Kind::kPause && event.kind == EventKind::kPause) {
    // Of several safepoints HotSpot gives only the sum, and one of them was at least their mean.
    const uint64_t ns = event.duration_ns / event.weight;
    if (ns > rule.above)
      return fmt::format("the program was paused for {} ({})", Time(ns), texts[0]);
  } else if (rule.kind == Kind::kException && event.kind == EventKind::kException) {
    if (!texts[0].empty() && NameMatches(rule.glob, texts[0])) {
      return fmt::format("{} was thrown{}{}", texts[0], texts[1].empty() ? "" : ": ", texts[1]);
    }
  } else if (rule.kind == Kind::kCall && event.kind == EventKind::kHit) {
    if (event.duration_ns > rule.above && NameMatches(rule.glob, texts[0])) {
      return fmt::format("a call of {} took {}", texts[0], Time(event.duration_ns));
    }
  }
  return std::nullopt;
}

}  // namespace

bool NameMatches(std::string_view glob, std::string_view name) {
  std::string pattern;
  for (const char letter : WithoutTypeArguments(glob)) {
    if (letter == '[' || letter == '\\') pattern += '\\';
    pattern += letter;
  }
  const std::string plain = WithoutTypeArguments(name);
  return fnmatch(pattern.c_str(), plain.c_str(), 0) == 0 ||
         fnmatch(("*[.$]" + pattern).c_str(), plain.c_str(), 0) == 0;
}

std::optional<RuleWatch::Met> RuleWatch::OnEvent(const recording::TimedEvent& event,
                                                 const recording::EventTexts& texts,
                                                 uint64_t now_ns) {
  if (event.kind == EventKind::kCounter && event.numbers[0] != wire::kNotKnown) {
    if (texts[0] == "heap_limit_bytes") heap_limit_ = event.numbers[0];
    if (texts[0] == "heap_bytes") return OnLevel(Kind::kHeap, event.numbers[0], now_ns, now_ns);
    if (texts[0] == "rss_bytes") return OnLevel(Kind::kRss, event.numbers[0], now_ns, now_ns);
  }
  for (const SaveRule& rule : rules_) {
    if (auto how = Meets(rule, event, texts)) return Met{&rule, std::move(*how)};
  }
  return std::nullopt;
}

std::optional<RuleWatch::Met> RuleWatch::OnCpu(uint64_t total_ns, uint64_t now_ns) {
  const CpuReading last = cpu_.value_or(CpuReading{total_ns, now_ns});
  if (!cpu_) cpu_ = last;
  if (now_ns < last.time_ns + kCpuPeriodNs || total_ns <= last.total_ns) return std::nullopt;
  cpu_ = {total_ns, now_ns};
  const uint64_t share = Scale(total_ns - last.total_ns, wire::kWholeShare, now_ns - last.time_ns);
  return OnLevel(Kind::kCpu, share, last.time_ns, now_ns);
}

std::optional<RuleWatch::Met> RuleWatch::OnLevel(Kind kind, uint64_t value, uint64_t from_ns,
                                                 uint64_t now_ns) {
  std::optional<Met> met;
  for (size_t index = 0; index < rules_.size(); ++index) {
    const SaveRule& rule = rules_[index];
    if (rule.kind != kind) continue;
    const bool of_limit = rule.is_share && kind != Kind::kCpu;
    const uint64_t limit = of_limit ? Limit(kind, now_ns) : 0;
    const bool above = of_limit ? limit != 0 && value > Scale(limit, rule.above, wire::kWholeShare)
                                : value > rule.above;
    std::optional<uint64_t>& since_ns = above_since_ns_[index];
    since_ns = above ? std::optional(since_ns.value_or(from_ns)) : std::nullopt;
    if (!since_ns || now_ns - *since_ns < rule.for_ns || met) continue;
    met = {&rule, DescribeLevel(kind, value, limit)};
    if (rule.for_ns != 0)
      met->how += fmt::format(", after {} above the level", Time(now_ns - *since_ns));
    since_ns.reset();
  }
  return met;
}

uint64_t RuleWatch::Limit(Kind kind, uint64_t now_ns) {
  if (now_ns >= limits_due_ns_) {
    limits_due_ns_ = now_ns + kLimitPeriodNs;
    if (const uint64_t limit = limit_of_(Kind::kHeap); limit != 0) heap_limit_ = limit;
    rss_limit_ = limit_of_(Kind::kRss);
  }
  return kind == Kind::kHeap ? heap_limit_ : rss_limit_;
}

}  // namespace hotwick::recorder
