#include "host/analysis/filter.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "host/analysis/labels.h"
#include "host/analysis/lines.h"
#include "host/analysis/live.h"

namespace hotwick::analysis {
namespace {

using recording::EventKind;
using recording::TimedEvent;

constexpr uint8_t kIncluded = 1;
constexpr uint8_t kExcluded = 2;

size_t NextCharacter(std::string_view text, size_t at) {
  ++at;
  while (at < text.size() && (text[at] & 0xc0) == 0x80) ++at;
  return at;
}

bool MatchesAny(const std::vector<std::string>& globs, std::string_view text) {
  return std::any_of(globs.begin(), globs.end(),
                     [&](const std::string& glob) { return MatchesGlob(glob, text); });
}

std::vector<uint8_t> MarkStacks(const Filter& filter, const recording::Recording& recording,
                                bool with_lines) {
  std::vector<uint8_t> frames;
  frames.reserve(recording.frames.size());
  for (const recording::Frame& frame : recording.frames) {
    const auto matches = [&](const std::vector<std::string>& globs) {
      return MatchesAny(globs, frame.name) ||
             (with_lines && MatchesAny(globs, NameWithLine(frame)));
    };
    const bool included = filter.include.empty() || matches(filter.include);
    const bool excluded = matches(filter.exclude);
    frames.push_back((included ? kIncluded : 0) | (excluded ? kExcluded : 0));
  }
  std::vector<uint8_t> stacks;
  stacks.reserve(recording.stacks.size());
  for (const recording::StackNode& node : recording.stacks) {
    const uint8_t callers = node.parent == recording::kNoStack ? 0 : stacks[node.parent];
    stacks.push_back(callers | frames[node.frame]);
  }
  return stacks;
}

// False if none of it is in the range.
bool CutToRange(TimeRange range, TimedEvent& event) {
  // A probed call is one whole.
  if (event.duration_ns == 0 || event.kind == EventKind::kHit)
    return event.time_ns >= range.from_ns && event.time_ns < range.to_ns;
  const uint64_t from_ns = std::max(event.time_ns, range.from_ns);
  const uint64_t to_ns = std::min(event.time_ns + event.duration_ns, range.to_ns);
  if (to_ns <= from_ns) return false;
  // Rounding at the cuts, and not their difference, makes neighbouring ranges add up.
  const auto part = [&](uint64_t amount) {
    const auto until = [&](uint64_t time_ns) {
      const auto share = static_cast<long double>(time_ns - event.time_ns) / event.duration_ns;
      return static_cast<uint64_t>(std::round(share * amount));
    };
    return until(to_ns) - until(from_ns);
  };
  if (wire::AlwaysHasStack(event.kind)) event.weight = part(event.weight);
  if (event.kind == EventKind::kGc && event.numbers[0] != wire::kNotKnown) {
    event.numbers[0] = part(event.numbers[0]);
  }
  event.time_ns = from_ns;
  event.duration_ns = to_ns - from_ns;
  return event.weight != 0;
}

void CutEvents(const Filter& filter, recording::Recording& recording) {
  const uint64_t start_ns = recording.settings.start_ns;
  const TimeRange range{filter.from_ns.value_or(0) != 0 ? start_ns + *filter.from_ns : 0,
                        filter.to_ns ? start_ns + *filter.to_ns : UINT64_MAX};
  for (TimedEvent& event : recording.events) {
    if (!CutToRange(range, event)) event.weight = 0;
  }
  std::erase_if(recording.events, [](const TimedEvent& event) { return event.weight == 0; });
}

bool ConcernsProcess(EventKind kind) {
  return (kind >= EventKind::kLost && kind <= EventKind::kVmDeath) || kind == EventKind::kCrash ||
         kind == EventKind::kSave;
}

void KeepHoldersOfWaits(recording::Recording& recording) {
  const auto lock_of = [&](const TimedEvent& event) {
    return std::tuple(recording.threads[event.thread].process, event.numbers[0], event.texts[0]);
  };
  std::set<std::tuple<uint32_t, uint64_t, uint32_t>> locks;
  for (const TimedEvent& event : recording.events) {
    if (event.kind == EventKind::kLock) locks.insert(lock_of(event));
  }
  std::erase_if(recording.events, [&](const TimedEvent& event) {
    return event.kind == EventKind::kLockHolder && !locks.contains(lock_of(event));
  });
}

}  // namespace

TimeRange RangeOf(const recording::Recording& recording, const Filter& filter) {
  const uint64_t start_ns = recording.settings.start_ns;
  const uint64_t length_ns = std::max(recording.end_ns, start_ns) - start_ns;
  const uint64_t to_ns = std::min(filter.to_ns.value_or(length_ns), length_ns);
  return {start_ns + std::min(filter.from_ns.value_or(0), to_ns), start_ns + to_ns};
}

bool MatchesGlob(std::string_view glob, std::string_view text) {
  size_t in_glob = 0;
  size_t in_text = 0;
  // Only the last star ever needs to take more text.
  size_t after_star = 0;
  size_t star_end = 0;
  while (in_text < text.size()) {
    const bool more = in_glob < glob.size();
    if (more && glob[in_glob] == '*') {
      after_star = ++in_glob;
      star_end = in_text;
    } else if (more && (glob[in_glob] == '?' || glob[in_glob] == text[in_text])) {
      in_text = glob[in_glob++] == '?' ? NextCharacter(text, in_text) : in_text + 1;
    } else if (after_star != 0) {
      in_glob = after_star;
      in_text = star_end = NextCharacter(text, star_end);
    } else {
      return false;
    }
  }
  return glob.find_first_not_of('*', in_glob) == std::string_view::npos;
}

void ApplyFilter(const Filter& filter, recording::Recording& recording, bool with_lines) {
  if (filter == Filter{}) return;
  const std::vector<uint8_t> stacks = MarkStacks(filter, recording, with_lines);
  std::vector<bool> threads;
  for (const recording::Thread& thread : recording.threads) {
    const bool named = filter.threads.empty() || MatchesAny(filter.threads, thread.name) ||
                       MatchesAny(filter.threads, std::to_string(thread.tid));
    threads.push_back(named &&
                      (!filter.pid || recording.processes[thread.process].pid == *filter.pid));
  }
  const uint64_t start_ns = recording.settings.start_ns;
  const std::vector<bool> labels = MatchLabels(filter.labels, recording);
  const auto is_unwanted = [&](const auto& sample) {
    return !threads[sample.thread] || !labels[sample.labels] ||
           (sample.stack != recording::kNoStack && stacks[sample.stack] != kIncluded);
  };
  const auto fails = [&](const auto& sample) {
    const uint64_t offset_ns = std::max(sample.time_ns, start_ns) - start_ns;
    return offset_ns < filter.from_ns.value_or(0) || (filter.to_ns && offset_ns >= *filter.to_ns) ||
           is_unwanted(sample);
  };
  std::erase_if(recording.samples, fails);
  std::erase_if(recording.allocations, fails);
  const auto is_of_another = [&](const auto& record) {
    return filter.pid && recording.processes[record.process].pid != *filter.pid;
  };
  std::erase_if(recording.events, [&](const TimedEvent& event) {
    const bool stays = ConcernsProcess(event.kind) ||
                       (filter.follow_holders && event.kind == EventKind::kLockHolder);
    return stays ? is_of_another(recording.threads[event.thread]) : is_unwanted(event);
  });
  CutEvents(filter, recording);
  if (filter.follow_holders) KeepHoldersOfWaits(recording);
  std::erase_if(recording.sweeps, is_of_another);
  std::erase_if(recording.heap_walks, is_of_another);
  std::erase_if(recording.collections, [&](const recording::Collection& collection) {
    return is_of_another(collection) ||
           (filter.from_ns && collection.time_ns < start_ns + *filter.from_ns);
  });
  if (filter.to_ns) RewindHeap(start_ns + *filter.to_ns, recording);
}

}  // namespace hotwick::analysis
