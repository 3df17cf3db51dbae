#include "host/export/postmortem_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "host/analysis/folded_stack.h"
#include "host/export/html_json.h"

namespace hotwick::exports {
namespace {

using analysis::Crash;
using analysis::Exhaustion;
using analysis::LastSeconds;
using html::List;

constexpr auto kKinds =
    std::to_array<std::string_view>({"managed", "native", "runtime", "kernel", "marker", "type"});
constexpr size_t kMostLastRows = 100;

std::string Number(uint64_t number, uint64_t unknown = wire::kNotKnown) {
  return number == unknown ? "null" : std::to_string(number);
}

std::string ListIfRecorded(const auto& rows, const auto& spell) {
  return rows ? List(html::First(*rows, kMostLastRows), spell) : "null";
}

struct Speller {
  const recording::Recording& recording;
  std::string (*quote)(std::string_view);

  std::string Time(uint64_t time_ns) const {
    return fmt::format(R"("time_ns":{},"offset_ns":{})", time_ns,
                       static_cast<int64_t>(time_ns - recording.settings.start_ns));
  }

  std::string Who(uint32_t index) const {
    const recording::Thread& thread = recording.threads[index];
    return fmt::format(R"("pid":{},"tid":{},"thread":{})", recording.processes[thread.process].pid,
                       thread.tid, quote(thread.name));
  }

  std::string Stack(uint32_t stack) const {
    std::vector<uint32_t> frames;
    recording::ListFrames(recording, stack, frames);
    const auto row_json = [&](const analysis::StackRow& row) {
      const recording::Frame& frame = *row.frame;
      return fmt::format(
          R"({{"depth":{},"name":{},"kind":"{}","file":{},"line":{},"module":{},"cycle":{},"times":{}}})",
          row.depth, quote(frame.name), kKinds.at(static_cast<size_t>(frame.kind)),
          quote(frame.source_file), frame.line, quote(frame.module), row.cycle, row.times);
    };
    return fmt::format(
        R"("stack":{},"frames":{})",
        List(frames, [&](uint32_t frame) { return quote(recording.frames[frame].name); }),
        List(analysis::FoldStack(recording, stack), row_json));
  }

  std::string Last(const LastSeconds& last) const {
    const auto running = [&](const LastSeconds::Running& row) {
      return fmt::format(R"({{"name":{},"caller":{},"samples":{}}})", quote(row.method),
                         quote(row.caller), row.samples);
    };
    const auto thrown = [&](const LastSeconds::Thrown& row) {
      return fmt::format(R"({{"name":{},"count":{},{},"message":{}}})", quote(row.type), row.count,
                         Time(row.last_ns), quote(row.last_message));
    };
    const auto collected = [&](const LastSeconds::Collected& row) {
      return fmt::format(
          R"({{{},"collected":{},"cause":{},"pause_ns":{},"heap_before":{},"heap_after":{}}})",
          Time(row.time_ns), quote(row.what), quote(row.cause), Number(row.pause_ns),
          Number(row.heap_before), Number(row.heap_after));
    };
    return fmt::format(
        R"({{"duration_ns":{},"samples":{},"methods":{},"exceptions":{},"collections":{}}})",
        last.range.length_ns(), last.samples, ListIfRecorded(last.running, running),
        ListIfRecorded(last.thrown, thrown), ListIfRecorded(last.collections, collected));
  }

  std::string Machine(const Crash& crash) const {
    std::string registers;
    for (const auto& [name, value] : crash.registers) {
      registers += fmt::format("{}{}:{}", registers.empty() ? "" : ",", quote(name), quote(value));
    }
    const auto library_json = [&](const Crash::Library& library) {
      return fmt::format(R"({{"path":{},"build_id":{},"start":{},"end":{},"in_stack":{}}})",
                         quote(library.path), quote(library.build_id), quote(library.start),
                         quote(library.end), library.in_stack);
    };
    return fmt::format(
        R"("signal":{},"signal_name":{},"code":{},"address":{},"pc":{},"registers":{{{}}},)"
        R"("instruction":{{"bytes":{},"text":{}}},"libraries":{})",
        Number(crash.signal()), quote(crash.signal_name), quote(crash.code), quote(crash.address),
        quote(crash.pc), registers, quote(crash.instruction_bytes), quote(crash.instruction),
        List(crash.libraries, library_json));
  }

  std::string operator()(const Crash& crash) const {
    const auto group_json = [&](const Crash::Threads& group) {
      return fmt::format(
          R"({{"threads":{},"state":{},"system_call":{},{}}})",
          List(group.threads, [&](uint32_t thread) { return '{' + Who(thread) + '}'; }),
          quote(group.state), quote(group.system_call), Stack(group.stack));
    };
    const auto reading_json = [&](const Crash::Memory& reading) {
      return fmt::format(R"({{{},"rss_bytes":{},"cgroup_bytes":{}}})", Time(reading.time_ns),
                         reading.rss_bytes, Number(reading.cgroup_bytes, 0));
    };
    return fmt::format(
        R"({{"name":{},"cause":{},"claim":{},"message":{},"evidence":{},{},{},"exit_code":{},)"
        R"("error_file":{},"printed":{},"ended_by":{},"core_dumped":{},{},{},"other_threads":{},)"
        R"("last_seconds":{},"memory":{},"memory_limit_bytes":{}}})",
        quote(crash.name), quote(crash.cause), quote(crash.claim), quote(crash.message),
        quote(crash.evidence), Time(crash.time_ns), Who(crash.event->thread),
        Number(crash.exit_code()), quote(crash.error_file), quote(crash.printed),
        quote(crash.ended_by), crash.core_dumped, Machine(crash), Stack(crash.event->stack),
        List(crash.others, group_json), Last(crash.last), List(crash.memory, reading_json),
        Number(crash.memory_limit_bytes, 0));
  }

  std::string operator()(const Exhaustion& exhaustion) const {
    const auto site_json = [&](const Exhaustion::Site& site) {
      return fmt::format(R"({{"type":{},"place":{},"live_bytes":{},"stack":{}}})", quote(site.type),
                         quote(site.place), site.live_bytes, List(site.stack, quote));
    };
    return fmt::format(
        R"({{"name":{},"claim":{},"message":{},"count":{},{},{},{},"sites":{},"sites_missing":{}}})",
        quote(exhaustion.resource), quote(exhaustion.claim), quote(exhaustion.message),
        exhaustion.count, Time(exhaustion.event->time_ns), Who(exhaustion.event->thread),
        Stack(exhaustion.event->stack), List(exhaustion.sites, site_json),
        quote(exhaustion.sites_missing));
  }

  std::string operator()(const analysis::Save& save) const {
    return fmt::format(R"({{"name":{},"claim":{},"message":{},{}}})", quote(save.rule),
                       quote(save.claim), quote(save.message), Time(save.time_ns));
  }
};

}  // namespace

std::string SpellPostmortem(const recording::Recording& recording,
                            const analysis::Postmortem& postmortem,
                            std::string (*quote)(std::string_view)) {
  const Speller spell{recording, quote};
  return fmt::format(R"("crashes":{},"out_of_memory":{},"saves":{})",
                     List(postmortem.crashes, spell), List(postmortem.exhaustions, spell),
                     List(postmortem.saves, spell));
}

}  // namespace hotwick::exports
