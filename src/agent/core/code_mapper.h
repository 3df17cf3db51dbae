#pragma once

// Tells the recorder of all generated code. A runtime's mapper only reads: at each look it lists
// what is there, and this class remembers what has been sent. So code that finds no room in the
// ring is not lost, but sent at a later look.

#include <atomic>
#include <cstdint>
#include <span>

#include "agent/core/event_watcher.h"
#include "agent/core/named_code.h"
#include "agent/core/process_memory.h"
#include "base/array.h"
#include "base/flat_map.h"
#include "wire/code_records.h"

namespace hotwick::agent {

// What Runtime::NewEventWatcher is asked for under wire::kMapCode.
inline constexpr auto kCodeGroup = static_cast<wire::EventGroup>(17);

// Brings a mapper's next look forward, because code may be about to go. It neither blocks nor
// locks.
void LookAtCodeSoon();

class CodeMapper : public EventWatcher {
 public:
  uint64_t Poll() final;
  void Finish() final;

 protected:
  struct Piece {
    uintptr_t start = 0;
    uint32_t size = 0;
    wire::CodeKind kind = wire::CodeKind::kCompiled;
    uint64_t stamp = 0;  // Tells it from a later piece of its key.
    // For the runtime's mapper.
    uintptr_t owner = 0;
    bool can_unload = false;

    bool sent = false;
    wire::FrameId name = wire::FrameId::kUnknown;  // What it was last sent as.
    uint32_t first_look = 0;
    uint32_t last_look = 0;
    uint64_t since_ns = 0;
  };

  explicit CodeMapper(const WatchContext& context);

  // Calls See or Keep for all code. False if that cannot be done yet.
  virtual bool Look() = 0;

  // Both are valid until the next See, and null when the table is full.
  Piece* See(uint64_t key, const Piece& piece);
  Piece* Find(uint64_t key) { return pieces_.Find(key); }
  void Keep(Piece& piece) const { piece.last_look = looks_; }
  bool IsFirstLook() const { return looks_ == 1; }
  // Whether this look is the first to see it.
  bool IsNew(const Piece& piece) const { return piece.first_look == looks_; }
  // Other code may have taken its place. It is sent again if its name turns out to differ.
  void Doubt(Piece& piece) const;
  template <typename Visit>
  void ForEachPiece(Visit visit) {
    pieces_.ForEach([&](uint64_t /*key*/, Piece& piece) { visit(piece); });
  }
  // Whether the program has named anything there, now or lately.
  bool IsProgramsOwn(uintptr_t start, uintptr_t end) const;
  void CountMissed(uint32_t count) { missed_ += count; }

  // These are for the holder of the ring's lock. Send takes the lines that were added before it.
  void AddLine(uint32_t offset, wire::FrameId frame);
  void Send(Piece& piece, wire::FrameId name);

  // For the runtime's threads. Waits until a look has seen all that was there a moment ago.
  void AwaitLook(uint64_t timeout_ns);
  bool IsAwaited() const { return waiters_.load() != 0; }

  RingOutput& output_;
  const bool with_lines_;
  ProcessMemory memory_;

 private:
  static constexpr size_t kMaxPieces = size_t{1} << 20;

  void LookOnce();
  void SeeNamedCode();
  bool Write(const Piece& piece, wire::FrameId name);
  void ForgetUnseen();

  NamedCode named_{memory_};
  base::FlatMap<Piece> pieces_{kMaxPieces};
  base::Array<wire::CodeLine> lines_{wire::kMaxCodeLines};
  uint32_t looks_ = 0;
  uint32_t unsent_ = 0;
  uint32_t unnamed_ = 0;
  uint32_t missed_ = 0;
  uint64_t last_look_ns_ = 0;  // Unix: when it began.
  // Monotonic.
  uint64_t next_look_ns_ = 0;
  std::atomic<uint64_t> fresh_until_ns_ = 0;
  std::atomic<uint32_t> waiters_ = 0;
  std::atomic<uint32_t> served_ = 0;
};

}  // namespace hotwick::agent
