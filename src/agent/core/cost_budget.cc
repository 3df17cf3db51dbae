#include "agent/core/cost_budget.h"

#include <atomic>
#include <optional>
#include <utility>

#include "agent/signal/events.h"
#include "base/hash.h"
#include "base/text.h"

namespace hotwick::agent {
namespace {

constexpr uint64_t kWindowNs = base::kNsPerSecond;
// A copy of a stack runs on the program's time, where a clock would add to it. So it is estimated.
constexpr uint64_t kCopyNs = 5000;
constexpr uint64_t kCopiedBytesPerNs = 4;
// The walker's time is shared out by the bytes of stack, and so many more for each sample.
constexpr uint64_t kWorkOfSample = 512;

constexpr std::array<std::string_view, kLowerableRates> kRateNames = {
    "the CPU", "allocations", "blocked threads", "locks", "exceptions"};

constinit std::array<std::atomic<uint64_t>, kLowerableRates + 1> g_costs_ns{};

void Charge(Rate rate, uint64_t cost_ns) { g_costs_ns[static_cast<size_t>(rate)] += cost_ns; }

// None for a probe's.
std::optional<Rate> RateOf(const RawSample& sample) {
  if (sample.use == SampleUse::kHit || sample.use == SampleUse::kWithdrawn) return std::nullopt;
  if (sample.use == SampleUse::kCpu) return Rate::kCpu;
  if (sample.use == SampleUse::kAllocation) return Rate::kAllocations;
  if (sample.use == SampleUse::kLook) return Rate::kWall;
  const wire::EventGroup group = wire::ShapeOf(EventOf(sample).kind).group;
  if (group == wire::EventGroup::kLocks) return Rate::kLocks;
  return group == wire::EventGroup::kExceptions ? Rate::kExceptions : Rate::kFixed;
}

}  // namespace

uint64_t ThreadCost::Take() {
  const uint64_t cpu_ns = base::ClockNs(CLOCK_THREAD_CPUTIME_ID);
  return cpu_ns - std::exchange(cpu_ns_, cpu_ns);
}

void ThreadCost::ChargeTo(Rate rate) { Charge(rate, Take()); }

CostBudget::CostBudget(bool kept) : kept_(kept) {}

CostBudget::~CostBudget() {
  for (std::atomic<uint32_t>& slowdown : g_slowdowns) slowdown.store(1);
}

bool CostBudget::Admit(const RawSample& sample) {
  if (!kept_) return true;
  const auto rate = RateOf(sample);
  // A look is copied by a thread that charges for itself, and a CPU sample whatever the rate.
  if (rate && *rate != Rate::kWall && sample.stack_bytes != 0) {
    Charge(*rate == Rate::kCpu ? Rate::kFixed : *rate,
           kCopyNs + sample.stack_bytes / kCopiedBytesPerNs);
  }
  if (sample.use == SampleUse::kCpu && Skips(sample)) return false;
  work_[rate ? static_cast<size_t>(*rate) : work_.size() - 1] += kWorkOfSample + sample.stack_bytes;
  return true;
}

// A thread's first sample is always walked, so that the recorder has a stack for the others.
bool CostBudget::Skips(const RawSample& sample) {
  const uint32_t tid = sample.record.tid;
  uint32_t& walked = walked_tids_[base::Hash(tid) % walked_tids_.size()];
  if (walked == tid) return base::Hash(++draws_) % SlowdownOf(Rate::kCpu) != 0;
  if (sample.record.ticks() != 0) walked = tid;
  return false;
}

void CostBudget::EndBatch(Names& names) {
  if (!kept_) return;
  // Even a batch without samples has a cost.
  ++work_[static_cast<size_t>(Rate::kFixed)];
  uint64_t all_work = 0;
  for (const uint64_t work : work_) all_work += work;
  const double ns_per_work = static_cast<double>(walker_.Take()) / static_cast<double>(all_work);
  for (size_t rate = 0; rate < g_costs_ns.size(); ++rate) {
    g_costs_ns[rate] += static_cast<uint64_t>(ns_per_work * static_cast<double>(work_[rate]));
  }
  work_ = {};
  if (const uint64_t now_ns = base::MonotonicNs(); now_ns - window_began_ns_ >= kWindowNs) {
    EndWindow(now_ns, names);
  }
}

void CostBudget::EndWindow(uint64_t now_ns, Names& names) {
  const auto window_ns = static_cast<double>(now_ns - std::exchange(window_began_ns_, now_ns));
  const uint64_t cpu_ns = base::ClockNs(CLOCK_PROCESS_CPUTIME_ID);
  const uint64_t last_cpu_ns = std::exchange(process_cpu_ns_, cpu_ns);
  double target_cores = static_cast<double>(cpu_ns - last_cpu_ns) / window_ns;
  BudgetPlan::Costs costs{};
  for (size_t rate = 0; rate < costs.size(); ++rate) {
    costs[rate] = static_cast<double>(g_costs_ns[rate].exchange(0)) / window_ns;
    target_cores -= costs[rate];
  }
  // The first window fills the caches, which says nothing of the later ones.
  if (last_cpu_ns == 0) return;

  const BudgetPlan::Slowdowns& slowdowns = plan_.Update(costs, target_cores);
  for (size_t rate = 0; rate < slowdowns.size(); ++rate) {
    if (g_slowdowns[rate].exchange(slowdowns[rate]) != 1 || slowdowns[rate] == 1) continue;
    base::Text<200> note;
    note.Append("To keep within its budget of 5%, hotwick took fewer stacks of ")
        .Append(kRateNames[rate])
        .Append("; weights keep the totals right. An explicit -i turns the budget off.");
    names.Note(note.view());
  }
}

}  // namespace hotwick::agent
