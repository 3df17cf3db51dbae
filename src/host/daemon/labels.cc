#include "host/daemon/labels.h"

#include <algorithm>
#include <charconv>
#include <sstream>

#include "host/os/text.h"
#include "host/recording/process_labels.h"

namespace hotwick::daemon {
namespace {

using recording::LabelOf;
using recording::LabelSet;

std::string Unescaped(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  std::string plain;
  for (; !text.empty(); text.remove_prefix(1)) {
    uint8_t byte = 0;
    const bool escaped =
        text.size() >= 3 && text[0] == '%' &&
        std::from_chars(&text[1], text.data() + 3, byte, 16).ptr == text.data() + 3;
    plain += escaped ? static_cast<char>(byte) : text[0];
    if (escaped) text.remove_prefix(2);
  }
  return plain;
}

// As in "service.version=2,team=a%2Cb".
LabelSet ParseAttributes(std::string_view list) {
  LabelSet labels;
  std::istringstream items{std::string(list)};
  for (std::string item; std::getline(items, item, ',');) {
    const size_t equals = item.find('=');
    if (equals == std::string::npos) continue;
    const std::string key = Unescaped(item.substr(0, equals));
    labels[std::string(recording::LabelOfAttribute(key))] = Unescaped(item.substr(equals + 1));
  }
  return labels;
}

std::string_view PropertyOf(const Candidate& candidate, std::string_view flag) {
  std::string_view value;
  for (const std::string_view word : candidate.command) {
    if (word.starts_with(flag)) value = word.substr(flag.size());
  }
  return value;
}

// Every container engine has the 64 digits in a cgroup's path, and shows the first 12.
std::string ContainerOf(const Candidate& candidate) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string id;
  for (const std::string& path : candidate.cgroups) {
    for (size_t at = 0; (at = path.find_first_of(kHex, at)) != std::string::npos;) {
      const size_t end = std::min(path.find_first_not_of(kHex, at), path.size());
      if (end - at == 64) id = path.substr(at, 12);
      at = end;
    }
  }
  return id;
}

// What is there already stays.
void Fill(const LabelSet& more, LabelSet& labels) {
  const auto fit = [](const std::string& text) {
    return os::ValidUtf8(text.substr(0, kMostLabelBytes));
  };
  for (const auto& [key, value] : more) {
    const bool is_ours = recording::AttributeOfLabel(key) != key;
    if (key.empty() || value.empty() || (!is_ours && labels.size() >= kMostLabels)) continue;
    labels.try_emplace(fit(key), fit(value));
  }
}

}  // namespace

LabelSet HostLabels(const std::string& host, const os::Environment& ours,
                    const LabelSet& configured) {
  LabelSet attributes = ParseAttributes(LabelOf(ours, "OTEL_RESOURCE_ATTRIBUTES"));
  // Those would be the daemon's own.
  for (const char* key : {recording::kServiceLabel, recording::kVersionLabel,
                          recording::kContainerLabel, recording::kPodLabel}) {
    attributes.erase(key);
  }
  LabelSet labels;
  for (const LabelSet& more : {configured, attributes, LabelSet{{recording::kHostLabel, host}}})
    Fill(more, labels);
  return labels;
}

LabelSet LabelsOf(const Candidate& candidate, const std::string& program, const LabelSet& of_host,
                  const Rule& rule) {
  const auto one = [](const char* key, std::string_view value) {
    return LabelSet{{key, std::string(value)}};
  };
  const auto variable = [&](std::string_view name) { return LabelOf(candidate.environment, name); };
  const bool in_pod = !variable("KUBERNETES_SERVICE_HOST").empty();
  LabelSet labels;
  for (const LabelSet& more :
       {rule.labels, of_host, one(recording::kContainerLabel, ContainerOf(candidate)),
        one(recording::kServiceLabel, PropertyOf(candidate, "-Dotel.service.name=")),
        one(recording::kServiceLabel, variable("OTEL_SERVICE_NAME")),
        ParseAttributes(PropertyOf(candidate, "-Dotel.resource.attributes=")),
        ParseAttributes(variable("OTEL_RESOURCE_ATTRIBUTES")),
        one(recording::kPodLabel, in_pod ? variable("HOSTNAME") : ""),
        one(recording::kServiceLabel, program), one(recording::kServiceLabel, "unknown_service")}) {
    Fill(more, labels);
  }
  return labels;
}

}  // namespace hotwick::daemon
