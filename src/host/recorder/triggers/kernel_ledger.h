#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/recorder/profiles/outer_frames.h"

namespace hotwick::recorder {

// Accounts for one thread's time in the kernel.
//
// perf counts all of the thread's CPU time, but signals only the ticks that fall in user code. The
// ticks that never came are the time in the kernel, exactly. Where it was spent is estimated: it
// is shared among the places where the thread was seen to enter the kernel in the same period.
class KernelLedger {
 public:
  struct Sighting {
    uint64_t time_ns;
    Stack stack;
    uint32_t place;
    std::string labels;  // As in labels.h.
  };
  // The stack is empty where no sighting explains the time.
  struct Charge : Sighting {
    uint64_t ticks;
  };

  // The thread's CPU time has just been read. What happens after `time_ns` is no part of that
  // reading, and waits for the next.
  void OnReading(uint64_t time_ns);

  // For ticks that are not the kernel's: those that were sampled, or dropped.
  void CountUserTicks(uint64_t ticks, uint64_t time_ns = 0);
  // `ticks` is how much time the sighting suggests; it need not be whole.
  void AddSystemCall(Sighting sighting, double ticks);
  // `most_ticks` is the most time that the faults behind the sighting can have taken.
  void AddPageFault(Sighting sighting, double most_ticks);

  uint64_t Missing(uint64_t total_ticks) const;
  // `total_ticks` is the last reading, of about `time_ns`; every user tick up to then has been
  // counted. The charges add up to the ticks that were missing.
  std::vector<Charge> Settle(uint64_t time_ns, uint64_t total_ticks);

  void ListInUse(recording::InUse& in_use) const;

  // Whether enough of the recent time was in the kernel to pay for a close look at where.
  bool wants_entries() const { return wants_entries_; }

 private:
  struct Entry {
    Sighting sighting;
    double ticks;
  };
  struct Entries {
    std::vector<Entry> list;
    double ticks = 0;
    size_t bytes = 0;

    void Add(Entry entry);
    void Share(uint64_t amount, std::vector<Charge>& charges) const;
  };
  struct Period {
    Entries system_calls;
    Entries page_faults;
  };

  Period& PeriodOf(uint64_t time_ns) { return time_ns > read_ns_ ? unread_ : read_; }
  void Reconsider(uint64_t total_ticks, uint64_t missing);

  uint64_t read_ns_ = UINT64_MAX;
  uint64_t accounted_ = 0;
  uint64_t unread_ticks_ = 0;  // Of those accounted for.
  Period read_;
  Period unread_;
  bool wants_entries_ = true;
  uint64_t judged_at_ticks_ = 0;
  uint64_t missing_since_judged_ = 0;
};

}  // namespace hotwick::recorder
