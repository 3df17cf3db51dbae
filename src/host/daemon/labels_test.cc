#include "host/daemon/labels.h"

#include <gtest/gtest.h>

namespace hotwick::daemon {
namespace {

using recording::LabelSet;

TEST(Labels, NameTheContainerOfEachEngine) {
  const std::string id = "0123456789ab" + std::string(52, 'c');
  for (const std::string& path :
       {"/docker/" + id, "/system.slice/docker-" + id + ".scope",
        "/kubepods.slice/kubepods-pod1f_2e.slice/cri-containerd-" + id + ".scope",
        "/machine.slice/libpod-" + id + ".scope/container"}) {
    EXPECT_EQ(LabelsOf({.cgroups = {"/", path}}, "app", {}, {}).at("container"), "0123456789ab")
        << path;
  }
  EXPECT_FALSE(LabelsOf({.cgroups = {"/user.slice/abc"}}, "app", {}, {}).contains("container"));
}

TEST(Labels, TakeTheServiceFromTheNearestSource) {
  Candidate candidate;
  Rule rule;
  const auto service = [&] { return LabelsOf(candidate, "app", {}, rule).at("service"); };
  EXPECT_EQ(service(), "app");
  candidate.environment["OTEL_RESOURCE_ATTRIBUTES"] = "rubbish,,=,service.name = a%20b%zz%";
  EXPECT_EQ(service(), "a b%zz%");
  candidate.environment["OTEL_SERVICE_NAME"] = "variable";
  EXPECT_EQ(service(), "variable");
  candidate.command = {"java", "-Dotel.service.name=flag"};
  EXPECT_EQ(service(), "flag");
  rule.labels = {{"service", "rule"}};
  EXPECT_EQ(service(), "rule");
}

TEST(Labels, AreBoundedWhateverAProcessSays) {
  std::string attributes = "host.name=forged,service.version=" + std::string(9999, 'v');
  for (int key = 0; key < 999; ++key) attributes += ",k" + std::to_string(key) + "=%ff";
  const LabelSet labels = LabelsOf({.environment = {{"OTEL_RESOURCE_ATTRIBUTES", attributes}}},
                                   "app", HostLabels("real", {}, {}), {});
  EXPECT_EQ(labels.size(), kMostLabels + 2);
  EXPECT_EQ(labels.at("host"), "real");
  EXPECT_EQ(labels.at("version").size(), kMostLabelBytes);
  EXPECT_EQ(labels.at("k0"), "\uFFFD");
}

}  // namespace
}  // namespace hotwick::daemon
