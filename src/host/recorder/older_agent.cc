#include "host/recorder/older_agent.h"

#include <fmt/format.h>

#include <initializer_list>
#include <string_view>
#include <vector>

#include "wire/messages.h"

namespace hotwick::recorder {
namespace {

struct Need {
  bool wanted;
  uint64_t feature;
  std::string_view name;
};

std::string Lacking(uint64_t features, std::initializer_list<Need> needs) {
  std::vector<std::string_view> names;
  for (const Need& need : needs) {
    if (need.wanted && (features & need.feature) == 0) names.push_back(need.name);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

Status CheckAgentCan(const Settings& settings, uint64_t features) {
  using enum wire::EventGroup;
  const std::string lacking =
      Lacking(features, {{settings.heap.interval_bytes != 0, wire::kKnowsHeap, "-e alloc"},
                         {settings.heap.live, wire::kKnowsHeap, "-e live"},
                         {settings.groups.has(kWall), wire::kKnowsEvents, "-e wall"},
                         {settings.groups.has(kLocks), wire::kKnowsEvents, "-e locks"},
                         {settings.groups.has(kExceptions), wire::kKnowsEvents, "-e exceptions"},
                         {settings.groups.has(kRuntime), wire::kKnowsEvents, "-e runtime"},
                         {settings.probe != nullptr, wire::kKnowsProbes, "probes"},
                         {settings.code != nullptr, wire::kKnowsCode, "code maps"}});
  if (lacking.empty()) return {};
  return Fail(
      "an older hotwick has left its agent in it, which lacks {}; restart the process, or until "
      "then use `hotwick record -e cpu`",
      lacking);
}

std::string NoteOnOlderAgent(const Settings& settings, uint64_t features) {
  const bool endless = settings.keep != nullptr || settings.rotation != nullptr;
  // What has no bit of its own came no earlier than the bit that stands for it here.
  const std::string lacking =
      Lacking(features, {{settings.code == nullptr, wire::kKnowsDeath, "reports of crashes"},
                         {settings.code == nullptr, wire::kKnowsDeath, "labels"},
                         {settings.budgeted, wire::kKnowsDeath, "the budget"},
                         {settings.keep != nullptr, wire::kKnowsDumpRequests, "saves at SIGQUIT"},
                         {endless, wire::kKnowsDumpRequests, "new room for names"}});
  if (lacking.empty()) return {};
  return fmt::format(
      "An older hotwick has left its agent in the process. Until a restart, it lacks {}.", lacking);
}

}  // namespace hotwick::recorder
