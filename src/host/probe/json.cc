#include "host/probe/json.h"

#include <array>
#include <optional>

#include "host/os/text.h"

namespace hotwick::probe {
namespace {

using wire::HitKind;

std::string NumberOrNull(std::optional<uint64_t> number) {
  return number ? std::to_string(*number) : "null";
}

void AppendMember(std::string_view key, const Value& value, std::string& json) {
  json.append(",\"").append(key).append("\":");
  AppendJson(value, json);
}

void AppendSteps(const Hit& hit, std::string& json) {
  json += fmt::format(R"(,"file":{},"steps":[)", os::JsonString(hit.site->source_file));
  for (size_t index = 0; index < hit.steps.size(); ++index) {
    json += fmt::format(R"({}{{"line":{},"offset_ns":{},"ns":{}}})", index == 0 ? "" : ",",
                        hit.steps[index].line, hit.steps[index].offset_ns,
                        NumberOrNull(hit.StepNs(index)));
  }
  json += fmt::format(R"(],"steps_left_out":{})", hit.steps_left_out);
}

void AppendLog(const Request& request, const Hit& hit, std::string& json) {
  json += fmt::format(R"(,"text":{},"values":[)", os::JsonString(FillTemplate(request.text, hit)));
  for (const Value& value : hit.values) {
    if (&value != hit.values.data()) json += ',';
    AppendJson(value, json);
  }
  json += ']';
}

}  // namespace

std::string_view NameOf(wire::ProbeKind kind) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"trace", "log", "watch", "step", "inject"});
  return kNames.at(static_cast<size_t>(kind));
}

std::string FillTemplate(const Template& text, const Hit& hit) {
  std::string filled = text.texts.at(0);
  for (size_t index = 0; index < hit.values.size(); ++index) {
    filled.append(SpellInText(hit.values[index])).append(text.texts.at(index + 1));
  }
  return filled;
}

std::string HitDetails(const Request& request, const Hit& hit) {
  constexpr auto kFaults = std::to_array<std::string_view>({"return", "throw", "delay", "retry"});
  std::string json = R"("probe":")";
  json.append(NameOf(request.plan.kind)).push_back('"');
  const bool has_second = hit.values.size() > 1;
  if (hit.kind == HitKind::kLine) {
    AppendLog(request, hit, json);
  } else if (hit.is_access()) {
    json += fmt::format(R"(,"field":{},"access":"{}")", os::JsonString(hit.site->name),
                        hit.kind == HitKind::kWrite ? "write" : "read");
    AppendMember("value", hit.values[0], json);
    if (has_second) AppendMember("old", hit.values[1], json);
  } else {
    AppendMember("args", hit.values[0], json);
    if (hit.kind == HitKind::kFault) {
      json +=
          fmt::format(R"(,"fault":"{}")", kFaults.at(static_cast<size_t>(request.plan.fault.kind)));
    } else {
      AppendMember(hit.kind == HitKind::kThrew ? "exception" : "result",
                   has_second ? hit.values[1] : Value{}, json);
    }
  }
  if (request.plan.kind == wire::ProbeKind::kStep) AppendSteps(hit, json);
  return json;
}

std::string SummaryDetails(const Request& request, const Site& site) {
  const Latency& latency = site.latency;
  return fmt::format(
      R"("probe":"{}","p50_ns":{},"p90_ns":{},"p99_ns":{},"max_ns":{},"total_ns":{},"hits":{},)"
      R"("rate_limited":{},"dropped":{},"undecided":{},"all_timed":{})",
      NameOf(request.plan.kind), NumberOrNull(latency.Percentile(50)),
      NumberOrNull(latency.Percentile(90)), NumberOrNull(latency.Percentile(99)),
      NumberOrNull(latency.Max()), NumberOrNull(latency.Total()), site.tally.taken,
      site.tally.limited, site.tally.dropped, site.tally.undecided,
      latency.count() == site.calls() && site.tally.thinned == 0);
}

std::string StackElements(const Hit& hit) {
  std::string json;
  for (const Caller& caller : hit.stack)
    json.append(json.empty() ? "" : ",").append(os::JsonString(caller.name));
  return json;
}

std::string HitLine(const Request& request, const Hit& hit, std::string_view stack) {
  std::string line =
      fmt::format(R"({{"type":"hit","method":{},{},"time_ns":{},"pid":{},"tid":{},"thread":{})",
                  os::JsonString(hit.method()), HitDetails(request, hit), hit.time_ns, hit.pid,
                  hit.tid, os::JsonString(hit.thread));
  if (hit.is_call()) line += fmt::format(R"(,"duration_ns":{})", hit.duration_ns);
  line += R"(,"stack":[)";
  return line.append(stack).append("]}\n");
}

std::string SummaryLine(std::string_view type, const Request& request, uint32_t pid,
                        const Site& site) {
  return fmt::format(R"({{"type":"{}","method":{},"calls":{},"errors":{},{},"pid":{}}})"
                     "\n",
                     type, os::JsonString(site.name), site.calls(), site.tally.errors,
                     SummaryDetails(request, site), pid);
}

}  // namespace hotwick::probe
