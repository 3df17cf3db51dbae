#include "agent/core/budget_plan.h"

#include <algorithm>

#include "base/sort.h"

namespace hotwick::agent {
namespace {

// One costly window, as when a large library is first seen, should lower nothing.
constexpr double kWeightOfWindow = 0.25;
// Fixed costs may take the whole budget, and a profile without samples would not mend that.
constexpr double kLeastPartOfBudget = 0.1;

}  // namespace

const BudgetPlan::Slowdowns& BudgetPlan::Update(const Costs& costs, double target_cores) {
  for (size_t rate = 0; rate < costs.size(); ++rate) {
    const double full = rate < kLowerableRates ? costs[rate] * slowdowns_[rate] : costs[rate];
    full_costs_[rate] += kWeightOfWindow * (full - full_costs_[rate]);
  }
  const double budget = kShare * std::max(target_cores, 1.0);
  const double ceiling =
      std::max(CeilingFor(budget - full_costs_.back()), kLeastPartOfBudget * budget);
  for (size_t rate = 0; rate < kLowerableRates; ++rate) {
    const double excess = std::min<double>(full_costs_[rate] / ceiling, kLargestSlowdown - 1);
    slowdowns_[rate] = excess <= 1 ? 1 : static_cast<uint32_t>(excess) + 1;
  }
  return slowdowns_;
}

double BudgetPlan::CeilingFor(double room) const {
  std::array<double, kLowerableRates> costs{};
  std::copy_n(full_costs_.begin(), costs.size(), costs.begin());
  base::HeapSort(costs);
  for (size_t index = 0; index + 1 < costs.size(); ++index) {
    const double fair = room / static_cast<double>(costs.size() - index);
    if (costs[index] > fair) return fair;
    room -= costs[index];
  }
  return room;
}

}  // namespace hotwick::agent
