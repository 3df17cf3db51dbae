#include "host/analysis/postmortem.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "host/analysis/findings/wording.h"
#include "host/analysis/places.h"
#include "host/analysis/short_names.h"
#include "host/analysis/tally.h"

namespace hotwick::analysis {
namespace {

using findings::ShortText;
using recording::EventKind;
using recording::Recording;
using recording::TimedEvent;
// It keeps the registers in their order.
using Json = nlohmann::ordered_json;

constexpr size_t kTypeColumns = 60;

// Details come from a file, so any member may be missing or of another type. Copying what is
// nested recurses, so nothing deeper than we write is kept.
Json ParseDetails(const Recording& recording, const TimedEvent& event) {
  constexpr int kDeepest = 8;
  const auto keeps = [](int depth, Json::parse_event_t, Json&) { return depth < kDeepest; };
  return Json::parse(recording.texts[event.texts[2]], keeps, false);
}

const Json& Member(const Json& object, const char* key) {
  static const Json kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

std::string AsText(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

std::string Text(const Json& object, const char* key) { return AsText(Member(object, key)); }

uint64_t Number(const Json& object, const char* key) {
  const Json& value = Member(object, key);
  return value.is_number_unsigned() ? value.get<uint64_t>() : 0;
}

std::string Offset(const Recording& recording, uint64_t time_ns) {
  const uint64_t start_ns = recording.settings.start_ns;
  return fmt::format("{:.1f}s", static_cast<double>(std::max(time_ns, start_ns) - start_ns) / 1e9);
}

std::string ClaimOf(const Recording& recording, const Crash& crash) {
  const uint32_t pid = recording.processes[crash.process].pid;
  const std::string at = Offset(recording, crash.time_ns);
  if (crash.cause == "oom_kill") {
    return fmt::format("The kernel's OOM killer ended process {} at {}.", pid, at);
  }
  if (crash.cause == "no_notice")
    return fmt::format("Process {} ended without notice at {}.", pid, at);
  if (crash.cause == "killed") {
    return fmt::format("Process {} was killed by {} at {}.", pid, ShortText(crash.name), at);
  }
  std::string what = crash.cause == "unhandled_exception"
                         ? "unhandled " + FitType(crash.name, kTypeColumns)
                         : ShortText(crash.name);
  if (!crash.code.empty() && crash.name == crash.signal_name) {
    what += fmt::format(" ({})", ShortText(crash.code));
  }
  if (!crash.address.empty()) what += " at address " + ShortText(crash.address);
  return fmt::format("Process {} crashed at {}: {}.", pid, at, what);
}

std::vector<Crash::Library> ListLibraries(const Recording& recording, uint32_t stack,
                                          const Json& listed) {
  std::map<std::string_view, size_t> ranks;  // The innermost has 0.
  for (; stack != recording::kNoStack; stack = recording.stacks[stack].parent) {
    ranks.try_emplace(recording.frames[recording.stacks[stack].frame].module, ranks.size());
  }
  std::vector<Crash::Library> libraries;
  for (const Json& library : listed) {
    const std::string path = Text(library, "path");
    if (path.empty()) continue;
    libraries.push_back({path, Text(library, "build_id"), Text(library, "start"),
                         Text(library, "end"), ranks.contains(path)});
  }
  std::ranges::stable_sort(libraries, {}, [&](const Crash::Library& library) {
    return library.in_stack ? ranks.at(library.path) : ranks.size();
  });
  return libraries;
}

std::vector<Crash::Threads> GroupThreads(const Recording& recording, uint32_t process) {
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, size_t> indexes;
  std::vector<Crash::Threads> groups;
  for (const TimedEvent& event : recording.events) {
    if (event.kind != EventKind::kThreadAtCrash ||
        recording.threads[event.thread].process != process)
      continue;
    const auto [entry, added] =
        indexes.try_emplace({event.stack, event.texts[0], event.texts[1]}, groups.size());
    if (added) {
      groups.push_back(
          {{}, recording.texts[event.texts[0]], recording.texts[event.texts[1]], event.stack});
    }
    groups[entry->second].threads.push_back(event.thread);
  }
  SortDown(groups, [&](const Crash::Threads& group) {
    const recording::Frame* place =
        group.stack == recording::kNoStack ? nullptr : FindCaller(recording, group.stack).frame;
    return std::pair(place != nullptr && AuthorOf(*place) == Author::kProgram,
                     group.threads.size());
  });
  return groups;
}

Crash ReadCrash(const Recording& recording, const TimedEvent& event, TimeRange shown) {
  const Json details = ParseDetails(recording, event);
  const uint64_t fault_ns = Number(details, "fault_ns");
  Crash crash{.event = &event,
              .process = recording.threads[event.thread].process,
              .time_ns = fault_ns != 0 ? std::min(fault_ns, event.time_ns) : event.time_ns,
              .name = recording.texts[event.texts[0]],
              .message = recording.texts[event.texts[1]],
              .cause = Text(details, "cause"),
              .signal_name = Text(details, "signal_name"),
              .code = Text(details, "code"),
              .address = Text(details, "address"),
              .pc = Text(details, "pc"),
              .instruction = Text(Member(details, "instruction"), "text"),
              .instruction_bytes = Text(Member(details, "instruction"), "bytes"),
              .evidence = Text(details, "evidence"),
              .error_file = Text(details, "error_file"),
              .printed = Text(details, "printed"),
              .ended_by = Text(details, "ended_by"),
              .core_dumped = Member(details, "core_dumped") == true,
              .libraries = ListLibraries(recording, event.stack, Member(details, "libraries")),
              .memory_limit_bytes = Number(details, "memory_limit_bytes")};
  crash.claim = ClaimOf(recording, crash);
  const auto add_evidence = [&](const std::string& sentence) {
    if (!sentence.empty()) crash.evidence += (crash.evidence.empty() ? "" : " ") + sentence;
  };
  if (const uint64_t sender = Number(details, "sender_pid"); sender != 0) {
    add_evidence(fmt::format("Process {} sent the signal.", sender));
  }
  add_evidence(Text(details, "missing"));
  for (const auto& item : Member(details, "registers").items()) {
    crash.registers.emplace_back(item.key(), AsText(item.value()));
  }
  for (const Json& reading : Member(details, "memory")) {
    crash.memory.push_back({Number(reading, "time_ns"), Number(reading, "rss_bytes"),
                            Number(reading, "cgroup_bytes")});
  }
  std::ranges::stable_sort(crash.memory, {}, &Crash::Memory::time_ns);
  crash.others = GroupThreads(recording, crash.process);
  crash.last = SurveyLastSeconds(recording, crash.process, shown, crash.time_ns);
  return crash;
}

Exhaustion ReadExhaustion(const Recording& recording, const TimedEvent& event) {
  const Json details = ParseDetails(recording, event);
  Exhaustion exhaustion{.event = &event,
                        .process = recording.threads[event.thread].process,
                        .resource = recording.texts[event.texts[0]],
                        .message = recording.texts[event.texts[1]],
                        .sites_missing = Text(details, "sites_missing")};
  exhaustion.claim =
      fmt::format("The runtime ran out of {} at {}.",
                  exhaustion.resource.empty() ? "memory" : ShortText(exhaustion.resource),
                  Offset(recording, event.time_ns));
  for (const Json& site : Member(details, "sites")) {
    exhaustion.sites.push_back(
        {Text(site, "type"), Text(site, "place"), Number(site, "live_bytes")});
    for (const Json& name : Member(site, "stack")) {
      exhaustion.sites.back().stack.push_back(AsText(name));
    }
  }
  return exhaustion;
}

void AddExhaustion(const Recording& recording, const TimedEvent& event,
                   std::vector<Exhaustion>& all) {
  // Those that came too fast have no name, and count with the process's latest.
  auto same = std::find_if(all.rbegin(), all.rend(), [&](const Exhaustion& known) {
    return known.process == recording.threads[event.thread].process &&
           (event.texts[0] == 0 || event.texts[0] == known.event->texts[0]);
  });
  if (same == all.rend()) {
    all.push_back(ReadExhaustion(recording, event));
    same = all.rbegin();
  }
  same->count += event.weight;
}

Save ReadSave(const Recording& recording, const TimedEvent& event) {
  Save save{event.time_ns, recording.texts[event.texts[0]], recording.texts[event.texts[1]]};
  const std::string why = save.rule == "end" ? "as it ended" : fmt::format("on '{}'", save.rule);
  save.claim =
      fmt::format("The flight recorder saved this at {}, {}{}{}.", Offset(recording, event.time_ns),
                  why, save.message.empty() ? "" : ": ", save.message);
  return save;
}

}  // namespace

Postmortem SurveyPostmortem(const Recording& recording, const Filter& applied) {
  Postmortem found;
  std::set<uint32_t> dead;
  for (const TimedEvent& event : recording.events) {
    if (event.kind == EventKind::kOutOfMemory) AddExhaustion(recording, event, found.exhaustions);
    if (event.kind == EventKind::kSave) found.saves.push_back(ReadSave(recording, event));
    if (event.kind == EventKind::kCrash &&
        dead.insert(recording.threads[event.thread].process).second) {
      found.crashes.push_back(ReadCrash(recording, event, RangeOf(recording, applied)));
    }
  }
  return found;
}

std::string DescribeExit(const Crash& crash) {
  if (crash.exit_code() == wire::kNotKnown) return {};
  const bool is_news = !crash.ended_by.empty() && crash.ended_by != crash.signal_name;
  return fmt::format("Its exit code was {}{}{}.", crash.exit_code(),
                     is_news ? ", by " + ShortText(crash.ended_by) : "",
                     crash.core_dumped ? ", and it dumped core" : "");
}

}  // namespace hotwick::analysis
