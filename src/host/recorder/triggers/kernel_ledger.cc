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

void KernelLedger::OnReading(uint64_t time_ns) {
  for (Entry& entry : unread_.system_calls.list) read_.system_calls.Add(std::move(entry));
  for (Entry& entry : unread_.page_faults.list) read_.page_faults.Add(std::move(entry));
  unread_ = {};
  unread_ticks_ = 0;
  read_ns_ = time_ns;
}

void KernelLedger::CountUserTicks(uint64_t ticks, uint64_t time_ns) {
  accounted_ += ticks;
  if (time_ns > read_ns_) unread_ticks_ += ticks;
}

void KernelLedger::AddSystemCall(Sighting sighting, double ticks) {
  Period& period = PeriodOf(sighting.time_ns);
  period.system_calls.Add({std::move(sighting), ticks});
}

void KernelLedger::AddPageFault(Sighting sighting, double most_ticks) {
  Period& period = PeriodOf(sighting.time_ns);
  period.page_faults.Add({std::move(sighting), most_ticks});
}

uint64_t KernelLedger::Missing(uint64_t total_ticks) const {
  // The first sample after the reading may be of a tick from before it, whose thread had lost its
  // core. If it is not, the next settlement makes up for that.
  const uint64_t later = unread_ticks_ - std::min<uint64_t>(unread_ticks_, 1);
  return total_ticks - std::min(total_ticks, accounted_ - later);
}

std::vector<KernelLedger::Charge> KernelLedger::Settle(uint64_t time_ns, uint64_t total_ticks) {
  const uint64_t missing = Missing(total_ticks);
  accounted_ += missing;
  Reconsider(total_ticks, missing);
  std::vector<Charge> charges;
  if (missing == 0) return charges;

  // The system calls' estimate is unbiased but noisy, so it may stretch to twice its value.
  uint64_t in_calls = AtMost(missing, read_.system_calls.ticks);
  const uint64_t in_faults = AtMost(missing - in_calls, read_.page_faults.ticks);
  in_calls = AtMost(missing - in_faults, 2 * read_.system_calls.ticks);
  read_.system_calls.Share(in_calls, charges);
  read_.page_faults.Share(in_faults, charges);
  if (const uint64_t rest = missing - in_calls - in_faults; rest > 0) {
    charges.push_back({{time_ns}, rest});
  }
  read_ = {};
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
