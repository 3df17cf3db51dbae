#include "cli/views/findings_view.h"

#include <fmt/core.h>

#include <cctype>

#include "cli/views/json_parts.h"
#include "cli/views/report_parts.h"
#include "host/os/text.h"

namespace hotwick::cli {
namespace {

using analysis::Finding;
using recording::Recording;

// It can be pasted between single quotes, and stays on a line.
std::string GlobFor(std::string_view method) {
  constexpr size_t kLongest = 48;
  std::string glob;
  if (method.size() > kLongest) {
    glob = "*";
    method.remove_prefix(method.size() - kLongest);
    if (const size_t dot = method.find('.'); dot < kLongest / 2) method.remove_prefix(dot);
  }
  for (const char letter : method) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = byte < 0x80 && std::isgraph(byte) != 0 && letter != '\'';
    if (plain || !glob.ends_with('*')) glob += plain ? letter : '*';
  }
  return glob;
}

// Offsets from the recording's start.
std::pair<uint64_t, uint64_t> OffsetsOf(const Recording& recording, analysis::TimeRange range) {
  return {range.from_ns - recording.settings.start_ns, range.to_ns - recording.settings.start_ns};
}

bool NamesProcess(const Recording& recording, const Finding& finding) {
  return recording.processes.size() > 1 && finding.rule != "too-few-samples" &&
         finding.rule != "idle-cpu";
}

// What makes `report` show it.
std::vector<std::string> OptionsFor(const Recording& recording, const Finding& finding) {
  constexpr uint64_t kStepNs = 100'000'000;
  const analysis::Link& link = finding.link;
  std::vector<std::string> options = {"-e", std::string(NameOf(link.event))};
  if (NamesProcess(recording, finding)) {
    options.insert(options.end(),
                   {"--pid", std::to_string(recording.processes[finding.process].pid)});
  }
  if (link.range) {
    const auto [from_ns, to_ns] = OffsetsOf(recording, *link.range);
    const auto spell = [](uint64_t steps) { return fmt::format("{}.{}s", steps / 10, steps % 10); };
    options.insert(options.end(),
                   {"--from", spell(from_ns / kStepNs), "--to", spell((to_ns - 1) / kStepNs + 1)});
  }
  if (!link.method.empty()) options.insert(options.end(), {"--include", GlobFor(link.method)});
  if (!link.method.empty() && link.event == analysis::Event::kCpu) options.emplace_back("--lines");
  return options;
}

// Empty where it would lead to the same report.
std::string DescribeLink(const Recording& recording, const Finding& finding) {
  const std::vector<std::string> options = OptionsFor(recording, finding);
  if (options.size() == 2 && finding.link.event == analysis::Event::kCpu) return {};
  std::string text = "See";
  for (size_t i = 0; i < options.size(); ++i) {
    text += i > 0 && options[i - 1] == "--include" ? " '" + options[i] + "'" : " " + options[i];
  }
  return text;
}

}  // namespace

void ShowFindings(const Recording& recording, const std::vector<Finding>& findings,
                  Screen& screen) {
  constexpr size_t kWholeRows = 4;
  constexpr size_t kRows = 7;
  size_t shown = 0;
  for (const Finding& finding : First(findings, kRows)) {
    const std::string process =
        NamesProcess(recording, finding)
            ? fmt::format("Process {}: ", recording.processes[finding.process].pid)
            : "";
    screen.Point(finding.warns, process + finding.claim);
    if (shown++ < kWholeRows) screen.Support(finding.evidence, DescribeLink(recording, finding));
  }
  if (findings.size() > kRows) {
    screen.Support(fmt::format("({} more; --json has them all)", findings.size() - kRows), {});
  }
  if (!findings.empty()) screen.Gap();
}

std::string SpellFindings(const Recording& recording, const std::vector<Finding>& findings) {
  const auto spell = [&](const Finding& finding) {
    const bool has_process = finding.process < recording.processes.size();
    return fmt::format(
        R"({{"rule":"{}","warns":{},"pid":{},"claim":{},"evidence":{},"event":"{}","method":{},)"
        R"("options":[{}]}})",
        finding.rule, finding.warns, has_process ? recording.processes[finding.process].pid : 0,
        os::JsonString(finding.claim), os::JsonString(finding.evidence), NameOf(finding.link.event),
        finding.link.method.empty() ? "null" : os::JsonString(finding.link.method),
        Join(OptionsFor(recording, finding), os::JsonString));
  };
  return "[" + Join(findings, spell) + "]";
}

}  // namespace hotwick::cli
