#include "host/recorder/triggers/kernel_ledger.h"

#include <algorithm>
#include <cmath>

namespace hotwick::recorder {
namespace {

// Beyond these, time goes to the entries that were kept, or else to an unknown caller.
constexpr size_t kMaxEntries = 1024;
constexpr size_t kMaxBytes = size_t{512} << 10;

uint64_t AtMost(uint64_t amount, double limit) {
  return static_cast<uint64_t>(std::min(static_cast<double>(amount), std::ceil(limit)));
}

}  // namespace

void KernelLedger::Entries::Add(Entry entry) {
  if (list.size() == kMaxEntries || bytes >= kMaxBytes) return;
  bytes += entry.sighting.stack.size() * sizeof(uint32_t) + entry.sighting.labels.size();
  ticks += entry.ticks;
  list.push_back(std::move(entry));
}

// Rounds the running sum, so that the shares are whole and add up to `amount`.
void KernelLedger::Entries::Share(uint64_t amount, std::vector<Charge>& charges) const {
  double passed = 0;
  uint64_t given = 0;
  for (const Entry& entry : list) {
    passed += entry.ticks;
    const auto due =
        static_cast<uint64_t>(std::round(static_cast<double>(amount) * passed / ticks));
    if (due > given) charges.push_back({entry.sighting, due - given});
    given = due;
  }
}

void KernelLedger::AddSystemCall(Sighting sighting, double ticks) {
  system_calls_.Add({std::move(sighting), ticks});
}

void KernelLedger::AddPageFault(Sighting sighting, double most_ticks) {
  page_faults_.Add({std::move(sighting), most_ticks});
}

uint64_t KernelLedger::Missing(uint64_t total_ticks) const {
  return total_ticks - std::min(total_ticks, accounted_);
}

std::vector<KernelLedger::Charge> KernelLedger::Settle(uint64_t time_ns, uint64_t total_ticks) {
  // Ticks from after `time_ns` may have been counted too; the next settlement makes up for them.
  const uint64_t missing = Missing(total_ticks);
  accounted_ += missing;
  Reconsider(total_ticks, missing);
  std::vector<Charge> charges;
  if (missing == 0) return charges;

  // The system calls' estimate is unbiased but noisy, so it may stretch to twice its value.
  uint64_t in_calls = AtMost(missing, system_calls_.ticks);
  const uint64_t in_faults = AtMost(missing - in_calls, page_faults_.ticks);
  in_calls = AtMost(missing - in_faults, 2 * system_calls_.ticks);
  system_calls_.Share(in_calls, charges);
  page_faults_.Share(in_faults, charges);
  if (const uint64_t rest = missing - in_calls - in_faults; rest > 0) {
    charges.push_back({{time_ns}, rest});
  }
  system_calls_ = {};
  page_faults_ = {};
  return charges;
}

// On above 2%, and off below 1% of a longer stretch.
void KernelLedger::Reconsider(uint64_t total_ticks, uint64_t missing) {
  missing_since_judged_ += missing;
  const uint64_t ticks = total_ticks - std::min(total_ticks, judged_at_ticks_);
  if (!wants_entries_ && missing_since_judged_ >= 2 && 50 * missing_since_judged_ > ticks) {
    wants_entries_ = true;
  } else if (ticks < 50) {
    return;
  } else if (100 * missing_since_judged_ < ticks) {
    wants_entries_ = false;
  }
  judged_at_ticks_ = total_ticks;
  missing_since_judged_ = 0;
}

}  // namespace hotwick::recorder
