#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "host/recorder/profiles/outer_frames.h"
#include "wire/look_record.h"

namespace hotwick::recorder {

// Where a thread is, and what it does there.
struct WallPlace {
  Stack stack;             // Empty where it could not be seen.
  std::string_view state;  // This and the next are constants; empty when not known.
  std::string_view system_call;
  bool dropped = false;  // It was seen, and the record was lost.
  uint32_t spot = 0;     // Of a glimpse, which borrows the stack of a whole look at that spot.
  std::string labels;    // As in labels.h.

  size_t Bytes() const {
    return sizeof(WallPlace) + stack.size() * sizeof(uint32_t) + labels.size();
  }
  bool operator==(const WallPlace&) const = default;
};

// Makes one thread's wall time add up to its life.
//
// The kernel counts its time on a core and in the queue for one, so the rest is its time blocked,
// exactly. Only where it was is estimated: by CPU samples for the first two, by looks for the last.
class WallLedger {
 public:
  struct Span {
    uint64_t time_ns;
    uint64_t ticks;
    WallPlace place;
  };

  explicit WallLedger(uint64_t interval_ns) : interval_ns_(interval_ns) {}

  // In the order in which they were taken. `place` is for Finding::kBlocked and kGlimpsed.
  void AddLook(const wire::LookRecord& look, WallPlace place);
  // In any order.
  void AddRunning(uint64_t time_ns, Stack stack, uint64_t ticks, std::string_view labels = {});
  // No more comes. If the last look never came, the thread was as last seen until that time,
  // unless it had long been silent by then.
  void Finish(uint64_t seen_until_ns);

  // Settles now, and forgets every stack. True if that of the present wait was among them, which
  // then shows as dropped.
  bool Shed();
  size_t HeldBytes() const;

  // What has been settled since the last call.
  std::vector<Span> TakeSpans();

  void ListInUse(recording::InUse& in_use) const;

  bool watched() const { return next_sequence_ != 0; }
  bool ended() const { return ended_; }
  uint64_t last_heard_ns() const { return last_heard_ns_; }
  // CPU time that no sample has seen, as of Finish.
  uint64_t unsampled_ticks() const { return unsampled_ticks_; }

 private:
  struct Stay {
    uint64_t time_ns;
    uint64_t seen_ns;  // What its looks stand for.
    WallPlace place;
  };
  // Turns nanoseconds into ticks, and carries what is left over.
  struct Account {
    uint64_t ns = 0;
    uint64_t ticks = 0;

    uint64_t Add(uint64_t more_ns, uint64_t interval_ns);
  };

  void Advance(uint64_t time_ns);
  void Remember(uint32_t spot, const WallPlace& place);
  const WallPlace& Resolve(const WallPlace& place) const;
  void End(uint64_t time_ns);
  void Settle(uint64_t time_ns, bool last);
  std::vector<Span> TakeRunning(uint64_t until_ns);
  void ShareRunnable(uint64_t ns, const std::vector<Span>& running);
  void ShareBlocked(uint64_t ns, bool last);
  void Emit(uint64_t time_ns, uint64_t ticks, const WallPlace& place);

  uint64_t interval_ns_;
  uint32_t next_sequence_ = 0;
  bool ended_ = false;
  bool had_last_look_ = false;
  uint64_t start_ns_ = 0;
  uint64_t last_heard_ns_ = 0;

  // The last finding, which is none for a thread that runs, and how far it has been booked.
  std::optional<WallPlace> place_;
  uint64_t booked_ns_ = 0;
  // The kernel's last counts, and for how long the thread has been seen to run since.
  uint64_t cpu_ns_ = 0;
  std::optional<uint64_t> queued_ns_;
  uint64_t uncounted_cpu_ns_ = 0;

  // Not yet settled.
  uint64_t settled_ns_ = 0;
  std::vector<Stay> stays_;
  std::vector<Span> running_;

  std::unordered_map<uint32_t, WallPlace> by_spot_;
  Stack last_stack_;
  uint64_t running_ticks_ = 0;
  uint64_t unsampled_ticks_ = 0;
  Account runnable_;
  Account blocked_;
  bool emitted_ = false;
  std::vector<Span> spans_;
};

}  // namespace hotwick::recorder
