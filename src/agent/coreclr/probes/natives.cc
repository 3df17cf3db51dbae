#include "agent/coreclr/probes/natives.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>

#include "agent/core/agent_thread.h"
#include "agent/coreclr/probes/main_slot.h"
#include "agent/coreclr/probes/woven_frame.h"
#include "agent/probe/calls.h"

namespace hotwick::agent::coreclr {
namespace {

namespace il = rewrite::il;
using probes::Verdict;

enum Errand : uint8_t { kNone, kLearnShapes, kLearnStatics, kDelay, kMakeFault };

constinit std::atomic<Knowledge*> g_knowledge = nullptr;

// Calls learn(knowledge) with the catalog's mutex, unless the point's session has ended. It gets a
// thread of its own: the runtime refuses some questions from a managed one, whose stack may also be
// nearly full.
template <typename Learn>
bool LearnAside(PointId point, Learn learn) {
  const probes::SiteUse use(Points::SiteOf(point));
  if (!use || MainSlot::info() == nullptr) return false;
  const auto body = [](void* argument) -> void* {
    Knowledge& knowledge = *g_knowledge.load();
    const base::Mutex::Lock lock(knowledge.catalog.mutex());
    (*static_cast<Learn*>(argument))(knowledge);
    return nullptr;
  };
  const int saved_errno = errno;
  const auto thread = StartAgentThread(body, &learn, SIGRTMIN);
  if (thread) {
    pthread_join(*thread, nullptr);
  } else {
    probes::Note("The program had no thread to spare for reading a type, so some hits are lost.");
  }
  errno = saved_errno;
  return thread.has_value();
}

uint32_t FindInstantiation(PointId open, uint32_t count, ...) {
  uint64_t key = open;
  va_list types;
  va_start(types, count);
  for (uint32_t i = 0; i < count; ++i) key = Instantiations::Extend(key, va_arg(types, ClassId));
  va_end(types);
  return Instantiations::Find(open, key).value_or(il::Natives::kUnknownInstantiation);
}

uint32_t LearnInstantiation(PointId open, uint32_t count, ...) {
  std::array<ClassId, il::kMaxValues> types;
  const size_t kept = std::min<size_t>(count, types.size());
  va_list passed;
  va_start(passed, count);
  for (size_t i = 0; i < kept; ++i) types[i] = va_arg(passed, ClassId);
  va_end(passed);
  PointId point = 0;
  LearnAside(open, [&](Knowledge& knowledge) {
    point = knowledge.instantiations.Learn(open, {types.data(), kept});
  });
  return point;
}

Verdict Tell(probes::SiteId site, il::Occasion occasion, uint64_t ticket, ProbedFrame& frame) {
  switch (occasion) {
    case il::Occasion::kReturn:
    case il::Occasion::kThrow:
      return probes::Plan().kind == wire::ProbeKind::kStep
                 ? probes::EndStep(static_cast<uint32_t>(ticket), frame)
                 : probes::ReportCall(site, ticket, frame);
    case il::Occasion::kEntry:
      return probes::DecideFault(site, frame);
    case il::Occasion::kLine:
      return probes::ReportLine(site, frame);
    case il::Occasion::kRead:
    case il::Occasion::kWrite:
      return probes::ReportAccess(site, occasion == il::Occasion::kWrite, frame);
  }
  return Verdict::kPassed;
}

uint64_t Report(PointId point, il::Occasion occasion, uint64_t ticket, uint32_t tries_left,
                uint32_t count, ...) {
  const probes::SiteId site = Points::SiteOf(point);
  const probes::SiteUse use(site);
  if (!use) return kNone;
  // A union, so that those which are not passed are not cleared either.
  union Values {
    Values() {}
    std::array<il::PassedValue, il::kMaxValues> items;
  } values;
  count = std::min(count, il::kMaxValues);
  va_list words;
  va_start(words, count);
  for (uint32_t i = 0; i < count; ++i) new (&values.items[i]) il::PassedValue(il::TakeValue(words));
  va_end(words);

  Knowledge& knowledge = *g_knowledge.load();
  const Passed passed{point, occasion, tries_left == 0, {values.items.data(), count}};
  ValueReader reader(knowledge.shapes, knowledge.catalog.memory());
  WovenFrame frame(passed, knowledge.points[point], reader, knowledge.statics);
  const Verdict verdict = Tell(site, occasion, ticket, frame);
  if (verdict == Verdict::kAgain) return frame.lacks_statics() ? kLearnStatics : kLearnShapes;
  if (verdict != Verdict::kTaken || occasion != il::Occasion::kEntry) return kNone;
  return probes::Plan().fault.kind == wire::FaultKind::kDelay ? kDelay : kMakeFault;
}

il::Next RunErrand(PointId point, uint64_t errand) {
  if (errand == kMakeFault) return il::Next::kMakeFault;
  if (errand == kDelay) {
    probes::Delay(Points::SiteOf(point));
    return il::Next::kGoOn;
  }
  const bool learned = LearnAside(point, [&](Knowledge& knowledge) {
    knowledge.shapes.LearnWanted();
    if (errand == kLearnStatics) knowledge.statics.Learn(point, knowledge.points[point]);
  });
  return learned ? il::Next::kReportAgain : il::Next::kGoOn;
}

constexpr il::Natives kNatives{
    .instantiation = FindInstantiation,
    .learn_instantiation = LearnInstantiation,
    .begin_call = [](PointId point) { return probes::BeginCallAt(Points::SiteOf(point)); },
    .finish_call =
        [](PointId point, uint64_t start, uint32_t failed) {
          return probes::FinishCall(Points::SiteOf(point), start, failed != 0);
        },
    .begin_step = [](PointId point) { return probes::BeginStep(Points::SiteOf(point)); },
    .step_line = probes::StepLine,
    .wanted = [](PointId point) -> uint32_t {
      return probes::Wanted(Points::SiteOf(point)) ? 1 : 0;
    },
    .report = Report,
    .run_errand = RunErrand};

}  // namespace

const il::Natives& NativesFor(Knowledge& knowledge) {
  g_knowledge.store(&knowledge);
  return kNatives;
}

}  // namespace hotwick::agent::coreclr
