#pragma once

// Turns the runtime's notifications on and off: the profiler's callbacks by their mask, and the
// events of Microsoft-Windows-DotNETRuntime by EventPipe sessions inside the process.

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "agent/coreclr/callback_slot.h"
#include "agent/coreclr/profiling_api.h"
#include "base/clock.h"
#include "base/mutex.h"

namespace hotwick::agent::coreclr {

struct EventMask {
  uint32_t low = 0;
  uint32_t high = 0;
};

struct Event {
  uint32_t id;
  uint32_t version;
  std::string_view payload;  // Packed fields, valid for the length of the call.
};

class EventListener {
 public:
  // Comes once for each event of its session's keywords and level, on the thread that caused the
  // event, which a collection may be waiting for.
  virtual void OnEvent(const Event& event) = 0;

 protected:
  ~EventListener() = default;
};

// One for the process's life.
class EventPipe {
 public:
  // The runtime has loaded us. `lasting` stays on for good.
  bool Open(ComObject* info, EventMask lasting);
  // The runtime is shutting down, and has ended every session itself.
  void BeginExit() { exiting_ = true; }
  void Close() { info_ = nullptr; }

  // Null once the runtime has shut down.
  ComObject* info() const { return info_.load(); }
  bool exiting() const { return exiting_.load(); }

  // The runtime starts and stops a session in the gaps between collections, which can take minutes.
  // From now on, starts are waited for this long in all, and so are stops. Then they go on alone.
  void RenewPatience(uint64_t for_starts_ns = kStartPatienceNs,
                     uint64_t for_stops_ns = kStopPatienceNs);

  // These are not counted, so each bit has one such owner. Any number of MaskHolds may share it.
  bool Enable(EventMask mask);
  void Disable(EventMask mask);
  bool IsEnabled(EventMask mask);

  // Waits for a full collection, which dumps the heap to the sessions that ask for that.
  void CollectEverything();

  void Deliver(const Event& event, std::string_view metadata);

 private:
  friend class EventSession;
  friend class MaskHold;

  static constexpr size_t kMaxListeners = 8;
  // Well within what the recorder allows a session to begin and to end.
  static constexpr uint64_t kStartPatienceNs = 5 * base::kNsPerSecond;
  static constexpr uint64_t kStopPatienceNs = 2 * base::kNsPerSecond;

  struct Subscriber {
    CallbackSlot<EventListener> slot;
    std::atomic<uint64_t> keywords = 0;
    std::atomic<uint32_t> level = 0;
  };
  // The runtime delivers an event once for each session that wants it, without saying for which.
  // So no keyword is ever in two of these, not even while one is still being stopped.
  struct RuntimeSession {
    uint64_t id = 0;
    uint64_t keywords = 0;
    uint32_t level = 0;
    EventPipe* changer = nullptr;  // Set while a thread is starting or stopping it.
  };

  bool ApplyMask(uint64_t enabled);
  bool Hold(EventMask mask, int change);
  // Has the sessions follow the subscribers, and takes the wait from `patience_ns`.
  void Settle(uint64_t& patience_ns);
  void ClaimKeywords();
  void BeginChange(RuntimeSession& session, uint64_t deadline_ns);
  // Starts and stops `session` until it is as the subscribers want it.
  void Change(RuntimeSession& session);
  uint64_t WantedKeywords() const;
  uint32_t WantedLevel(uint64_t keywords) const;  // 0 if none is wanted.
  bool NeedsChange(const RuntimeSession& session) const;
  // Those of all sessions, or only of those that are changing.
  uint64_t KeywordsInSessions(bool only_changing);

  std::atomic<ComObject*> info_ = nullptr;
  std::atomic<bool> exiting_ = false;
  base::Mutex mask_mutex_;
  uint64_t lasting_ = 0;
  uint64_t enabled_ = 0;
  std::array<int, 64> holds_{};  // By bit.
  base::Mutex turn_;             // Guards the patience, and each change of the subscribers.
  uint64_t start_patience_ns_ = kStartPatienceNs;
  uint64_t stop_patience_ns_ = kStopPatienceNs;
  std::array<Subscriber, kMaxListeners> subscribers_;
  base::Mutex sessions_mutex_;  // Never held during a call of the runtime.
  std::array<RuntimeSession, 2 * kMaxListeners> sessions_;
};

// Keeps callbacks on that others may want too.
class MaskHold {
 public:
  explicit MaskHold(EventPipe& pipe) : pipe_(pipe) {}
  MaskHold(const MaskHold&) = delete;
  MaskHold& operator=(const MaskHold&) = delete;
  ~MaskHold() { Release(); }

  bool Take(EventMask mask);
  void Release();

 private:
  EventPipe& pipe_;
  EventMask mask_;
};

// Starting and stopping one can wait for a collection, so never do either in a callback.
class EventSession {
 public:
  enum class Level : uint8_t { kInformational = 4, kVerbose = 5 };

  explicit EventSession(EventPipe& pipe) : pipe_(pipe) {}
  EventSession(const EventSession&) = delete;
  EventSession& operator=(const EventSession&) = delete;
  ~EventSession() { Stop(); }

  // Events can come before it returns. If they may also begin later, the user is told.
  bool Start(uint64_t keywords, Level level, EventListener& listener);
  // The same for a caller that will wait for as long as IsPending.
  bool Request(uint64_t keywords, Level level, EventListener& listener);
  bool IsPending();
  // The listener is not called once it has returned.
  void Stop();

 private:
  EventPipe& pipe_;
  EventPipe::Subscriber* subscriber_ = nullptr;
};

}  // namespace hotwick::agent::coreclr
