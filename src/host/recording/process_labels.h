#pragma once

// The keys of Process::labels that hotwick itself gives a meaning.

#include <array>
#include <string_view>

namespace hotwick::recording {

inline constexpr const char* kServiceLabel = "service";
inline constexpr const char* kVersionLabel = "version";
inline constexpr const char* kHostLabel = "host";
inline constexpr const char* kContainerLabel = "container";
inline constexpr const char* kPodLabel = "pod";

struct OtelName {
  std::string_view label;
  std::string_view attribute;  // Of a resource, in OpenTelemetry's conventions.
};

inline constexpr auto kOtelNames = std::to_array<OtelName>({{kServiceLabel, "service.name"},
                                                            {kVersionLabel, "service.version"},
                                                            {kHostLabel, "host.name"},
                                                            {kContainerLabel, "container.id"},
                                                            {kPodLabel, "k8s.pod.name"}});

constexpr std::string_view AttributeOfLabel(std::string_view label) {
  for (const OtelName& name : kOtelNames) {
    if (name.label == label) return name.attribute;
  }
  return label;
}

constexpr std::string_view LabelOfAttribute(std::string_view attribute) {
  for (const OtelName& name : kOtelNames) {
    if (name.attribute == attribute) return name.label;
  }
  return attribute;
}

}  // namespace hotwick::recording
