#include "agent/probe/session.h"

#include <algorithm>

#include "agent/probe/followed_calls.h"
#include "agent/probe/ledger.h"
#include "agent/probe/questions.h"
#include "agent/probe/state.h"
#include "agent/probe/ticks.h"
#include "base/futex.h"
#include "base/pages.h"

namespace hotwick::agent::probes {

const wire::ProbePlan& Plan() { return g_state.plan; }

bool Live() { return g_state.generation.load() != 0; }

std::string_view Begin(const wire::ProbePlan& plan, QuestionLine line) {
  if (plan.kind > wire::ProbeKind::kInject || plan.fault.kind > wire::FaultKind::kRetry ||
      plan.pattern_count == 0 || plan.pattern_count > wire::kMaxPatterns ||
      plan.output_count > wire::kMaxOutputs) {
    return "an older hotwick has left its agent in it, which lacks this kind of probe; restart "
           "the process";
  }
  if (!AwaitUsers()) return "one of its threads is stopped inside an earlier probe";
  State& state = g_state;
  constexpr uint32_t kGenerations = (1U << 15) - 1;
  state.last_generation = state.last_generation % kGenerations + 1;
  state.plan = plan;
  state.has_condition = plan.condition.count != 0;
  const bool chooses = state.has_condition || plan.slower_than_ns != 0;
  if (state.stacks == nullptr) {
    state.stacks = static_cast<KnownStacks*>(base::AllocatePages(sizeof(KnownStacks)));
  }
  if (state.stacks == nullptr ||
      (plan.kind == wire::ProbeKind::kStep && !PrepareFollowing(chooses)) || !OpenLedger()) {
    return "it has no memory to spare";
  }
  state.ns_per_tick = NsPerTick();
  state.slower_than_ticks =
      plan.kind == wire::ProbeKind::kTrace && plan.with_hits == 0
          ? UINT64_MAX
          : static_cast<uint64_t>(static_cast<double>(plan.slower_than_ns) / state.ns_per_tick);
  state.tokens.store(plan.burst);
  state.hits.store(0);
  state.offers.store(0);
  state.doubt.store(State::Doubt::kNone);
  OpenQuestions(line);
  state.session.store(state.last_generation);
  state.generation.store(state.last_generation);
  return {};
}

KnownStacks& Stacks() { return *g_state.stacks; }

void TurnOff() { g_state.generation.store(0); }

void Stop() {
  TurnOff();
  g_state.session.store(0);
  base::FutexWakeAll(g_state.session);
  CloseQuestions();
}

bool AwaitUsers() {
  constexpr int kPatienceMs = 3000;
  const auto is_idle = [](const State::Users& users) { return users.count.load() == 0; };
  for (int waited = 0; waited < kPatienceMs; ++waited) {
    if (std::ranges::all_of(g_state.users, is_idle)) return true;
    const timespec pause = base::ToTimespec(base::kNsPerMs);
    nanosleep(&pause, nullptr);
  }
  return false;
}

void End() {
  CloseLedger();
  EndFollowing();
  base::DiscardPages(g_state.stacks, sizeof(KnownStacks));
  const uint32_t count = g_state.site_count.exchange(0);
  for (uint32_t index = 0; index < count; ++index) {
    base::DiscardPages(g_state.shards[index], sizeof(SiteShards));
  }
}

}  // namespace hotwick::agent::probes
