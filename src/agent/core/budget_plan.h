#pragma once

#include <array>
#include <cstdint>

#include "agent/signal/rates.h"

namespace hotwick::agent {

// Chooses the rates that keep the agent within its budget. The dearest are lowered first, so a
// storm of one kind of event leaves the cheap kinds as they were.
class BudgetPlan {
 public:
  // Of one core or of the target's CPU, whichever is more.
  static constexpr double kShare = 0.05;
  static constexpr uint32_t kLargestSlowdown = 64;

  using Costs = std::array<double, kLowerableRates + 1>;  // In cores, by Rate.
  using Slowdowns = std::array<uint32_t, kLowerableRates>;

  // Takes what a window has cost under the last result.
  const Slowdowns& Update(const Costs& costs, double target_cores);

 private:
  // The most that one rate may cost, if all together may cost `room`.
  double CeilingFor(double room) const;

  Costs full_costs_{};  // Smoothed, and as they would be with no rate lowered.
  Slowdowns slowdowns_{1, 1, 1, 1, 1};
};

}  // namespace hotwick::agent
