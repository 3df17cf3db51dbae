#include "agent/core/label_session.h"

#include <algorithm>
#include <cstring>

#include "agent/core/hubs.h"
#include "agent/core/wall_sampler.h"
#include "agent/signal/events.h"
#include "agent/signal/labels.h"
#include "wire/look_record.h"

namespace hotwick::agent {
namespace {

wire::LabelledRecord RecordFor(const RawSample& sample) {
  if (sample.use == SampleUse::kLook) {
    wire::LookRecord look{};
    std::memcpy(&look, sample.event(), sizeof(look));
    return {look.time_ns, look.tid};
  }
  if (sample.use == SampleUse::kEventInCallback || sample.use == SampleUse::kEventAtInterrupt) {
    const TimedEvent event = EventOf(sample);
    return {event.time_ns, event.tid};
  }
  return {sample.record.time_ns, sample.record.tid};
}

}  // namespace

LabelSession::LabelSession(RingOutput& output, const ProcessMemory& memory)
    : output_(output), memory_(memory) {
  FindHubs();
  g_labels.lost_samples.store(0);
  g_labels.memory.store(memory_.route());
  // A thread that stays blocked may have had its only look.
  if (g_labels.hub_count.load() != 0 || g_labels.hook.load() != nullptr) OnLookLost();
}

LabelSession::~LabelSession() { g_labels.memory.store({}); }

void LabelSession::Announce(const RawSample& sample) {
  const std::string_view labels = LabelsOf(sample);
  if (!labels.empty() && !output_.Write(RecordFor(sample), labels)) ++g_labels.lost_samples;
}

// A label that was cut before the session may still be on its thread, so these count from the
// program's start.
wire::LabelLosses LabelSession::LossesSoFar() const {
  const auto of_runtime = g_labels.runtime_losses.load();
  wire::LabelLosses sum = of_runtime != nullptr ? of_runtime(memory_.route()) : wire::LabelLosses{};
  for (const KnownHub& known : std::span(g_labels.hubs.data(), g_labels.hub_count.load())) {
    const wire::Hub hub = memory_.Load<wire::Hub>(known.address).value_or(wire::Hub{});
    sum = {sum.refused + hub.losses.refused, sum.cut + hub.losses.cut};
  }
  return sum;
}

void LabelSession::EndBatch() {
  // Most hubs are made as a program starts, and a search reads all of its mappings.
  constexpr uint64_t kLongestPauseNs = 10 * base::kNsPerSecond;
  if (const uint64_t now_ns = base::MonotonicNs(); now_ns >= next_search_ns_) {
    FindHubs();
    next_search_ns_ = now_ns + std::min((now_ns - started_ns_) / 2, kLongestPauseNs);
  }
  if (SomeHubIsUnread()) {
    output_.names().Note(
        "Some of the program's labels are missing: it has over 16 copies of hotwick's API, or a C "
        "library that hotwick does not know.");
  }
  const wire::LabelLossesRecord now{LossesSoFar(), g_labels.lost_samples.load()};
  if ((now.losses != told_.losses || now.samples != told_.samples) && output_.Write(now)) {
    told_ = now;
  }
}

}  // namespace hotwick::agent
