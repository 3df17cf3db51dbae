#include "agent/core/code_mapper.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "agent/core/agent.h"
#include "agent/core/shortfalls.h"
#include "base/futex.h"
#include "base/hash.h"
#include "base/sort.h"

namespace hotwick::agent {
namespace {

using base::kNsPerMs;
using Part = wire::CodeRecord::Part;

// Code that is being written at one look is whole at the next, which comes no sooner than this.
constexpr uint64_t kSettlingNs = 20 * kNsPerMs;
constexpr uint64_t kShortestPeriodNs = 50 * kNsPerMs;
constexpr uint64_t kLongestPeriodNs = 2 * base::kNsPerSecond;
constexpr uint64_t kPeriodPerCost = 100;
// A burst of unloads shares one look.
constexpr uint64_t kFreshNs = 5 * kNsPerMs;
// A mapper that is stuck must not slow every one of a thousand unloads.
constexpr uint64_t kImpatienceFactor = 10;

constexpr uint64_t kHintPeriodPerCost = 20;

constexpr size_t kChunkBytes = 32 << 10;

constinit std::atomic<uint32_t> g_requested = 0;
constinit std::atomic<uint64_t> g_next_hint_ns = UINT64_MAX;  // Monotonic.

}  // namespace

void LookAtCodeSoon() {
  if (base::MonotonicNs() < g_next_hint_ns.load(std::memory_order_relaxed)) return;
  g_next_hint_ns = UINT64_MAX;
  ++g_requested;
  base::FutexWakeAll(g_requested);
}

CodeMapper::CodeMapper(const WatchContext& context)
    : output_(context.output), with_lines_((SessionFeatures() & wire::kMapLines) != 0) {}

// It sleeps here, where AwaitLook can wake it, and briefly, so that the session can end.
uint64_t CodeMapper::Poll() {
  const uint32_t served = served_.load();
  const uint64_t wait_ns = next_look_ns_ - std::min(next_look_ns_, base::MonotonicNs());
  if (wait_ns != 0) base::FutexWait(g_requested, served, std::min(wait_ns, kShortestPeriodNs));
  if (g_requested.load() != served || base::MonotonicNs() >= next_look_ns_) LookOnce();
  return 0;
}

void CodeMapper::Finish() {
  LookOnce();
  bool unsettled = false;
  ForEachPiece([&](const Piece& piece) { unsettled |= !piece.sent && IsNew(piece); });
  if (unsettled) {
    const timespec pause = base::ToTimespec(kSettlingNs);
    nanosleep(&pause, nullptr);
    LookOnce();
  }
  fresh_until_ns_ = g_next_hint_ns = UINT64_MAX;
  served_ = g_requested.load();
  base::FutexWakeAll(served_);
}

void CodeMapper::LookOnce() {
  const uint32_t requested = g_requested.load();
  const uint64_t start_ns = base::UnixNs();
  const uint64_t cpu_ns = base::ClockNs(CLOCK_THREAD_CPUTIME_ID);
  ++looks_;
  unsent_ = unnamed_ = 0;
  named_.Refresh();
  if (Look()) {
    SeeNamedCode();
    ForgetUnseen();
    last_look_ns_ = start_ns;
    const base::Mutex::Lock lock(output_.mutex());
    // The next look makes up for it.
    (void)output_.Write(wire::CodeLookRecord{looks_, unsent_, unnamed_, missed_});
    if (looks_ == 2) output_.Hurry();  // The recorder may be waiting only for this one.
    output_.Announce();
  } else {
    --looks_;
  }
  const uint64_t cost_ns = base::ClockNs(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
  const uint64_t now_ns = base::MonotonicNs();
  next_look_ns_ =
      now_ns + (looks_ < 2 || unsent_ != 0
                    ? kSettlingNs
                    : std::clamp(kPeriodPerCost * cost_ns, kShortestPeriodNs, kLongestPeriodNs));
  fresh_until_ns_ = now_ns + std::max(kFreshNs, 2 * cost_ns);
  g_next_hint_ns = now_ns + kHintPeriodPerCost * cost_ns;
  served_ = requested;
  base::FutexWakeAll(served_);
}

// These have their own times, and outlast their withdrawal, so even the shortest-lived is seen.
void CodeMapper::SeeNamedCode() {
  const auto key_of = [](const NamedCode::Range& range) { return base::Hash(range.serial); };
  base::Array<NamedCode::Range> unsent(named_.ranges().size());
  for (const NamedCode::Range& range : named_.ranges()) {
    const auto size =
        static_cast<uint32_t>(std::min<uintptr_t>(range.end - range.start, UINT32_MAX));
    Piece* piece = See(key_of(range), {range.start, size, wire::CodeKind::kRegistered});
    if (piece == nullptr) continue;
    piece->sent |= IsFirstLook() && range.withdrawn_ns != 0;
    if (!piece->sent) (void)unsent.Push(range);
  }
  base::HeapSort(unsent, {}, &NamedCode::Range::serial);
  for (const NamedCode::Range& range : unsent) {
    Piece& piece = *Find(key_of(range));
    piece.since_ns = range.added_ns;
    const std::string_view name = named_.NameOf(range);
    const base::Mutex::Lock lock(output_.mutex());
    Send(piece, name.empty() ? wire::FrameId::kUnknown : output_.names().StubFrame(name));
  }
}

bool CodeMapper::IsProgramsOwn(uintptr_t start, uintptr_t end) const {
  const auto ranges = named_.ranges();
  const auto after = std::ranges::lower_bound(ranges, end, {}, &NamedCode::Range::start);
  return after != ranges.begin() && after[-1].reach > start;
}

void CodeMapper::AwaitLook(uint64_t timeout_ns) {
  uint64_t now_ns = base::MonotonicNs();
  if (now_ns < fresh_until_ns_.load()) return;
  const uint64_t deadline_ns = now_ns + timeout_ns;
  ++waiters_;
  const uint32_t ticket = ++g_requested;
  base::FutexWakeAll(g_requested);
  for (uint32_t served = 0; static_cast<int32_t>((served = served_.load()) - ticket) < 0;) {
    now_ns = base::MonotonicNs();
    if (now_ns >= deadline_ns) {
      fresh_until_ns_ = now_ns + kImpatienceFactor * timeout_ns;
      break;
    }
    base::FutexWait(served_, served, deadline_ns - now_ns);
  }
  --waiters_;
}

CodeMapper::Piece* CodeMapper::See(uint64_t key, const Piece& piece) {
  Piece* known = pieces_.Find(key);
  if (known == nullptr || known->stamp != piece.stamp || known->size != piece.size) {
    known = pieces_.Put(key, piece);
    if (known == nullptr) {
      ++unnamed_;
      return nullptr;
    }
    known->first_look = looks_;
    known->since_ns = last_look_ns_;
  }
  Keep(*known);
  return known;
}

void CodeMapper::Doubt(Piece& piece) const {
  piece.sent = false;
  piece.since_ns = last_look_ns_;
}

void CodeMapper::ForgetUnseen() {
  base::Array<uint64_t> gone(kMaxPieces);
  pieces_.ForEach([&](uint64_t key, const Piece& piece) {
    if (piece.last_look == looks_ || !gone.Push(key)) return;
    if (piece.name == wire::FrameId::kUnknown && piece.kind == wire::CodeKind::kCompiled) ++missed_;
  });
  for (const uint64_t key : gone) pieces_.Erase(key);
}

void CodeMapper::AddLine(uint32_t offset, wire::FrameId frame) {
  if (!lines_.empty() && lines_.end()[-1].frame == frame) return;
  if (!lines_.Push({offset, frame})) ReportShortfall(Shortfall::kCodeLines);
}

void CodeMapper::Send(Piece& piece, wire::FrameId name) {
  if (name != wire::FrameId::kUnknown && (name == piece.name || Write(piece, name))) {
    piece.sent = true;
    piece.name = name;
  } else if (!output_.MakeRoom()) {
    ++unsent_;
  } else if (piece.name == wire::FrameId::kUnknown) {
    ++unnamed_;
  }
  lines_.Clear();
}

bool CodeMapper::Write(const Piece& piece, wire::FrameId name) {
  const auto write = [&](Part part, std::string_view tail = {}) {
    return output_.Write(
        wire::CodeRecord{piece.start, piece.since_ns, piece.size, name, piece.kind, part}, tail);
  };
  if (!write(Part::kBegin)) return false;
  std::array<char, kChunkBytes> chunk;
  const size_t bytes = with_lines_ && piece.size <= wire::kMaxCodeBytes ? piece.size : 0;
  for (size_t done = 0; done < bytes; done += chunk.size()) {
    const size_t size = std::min(chunk.size(), bytes - done);
    if (!memory_.Read(piece.start + done, chunk.data(), size)) break;
    if (!write(Part::kBytes, {chunk.data(), size})) return false;
  }
  for (auto rest = lines_.view(); !rest.empty();) {
    const size_t count = std::min(rest.size(), kChunkBytes / sizeof(wire::CodeLine));
    if (!write(Part::kLines, BytesOfItems(rest.first(count)))) return false;
    rest = rest.subspan(count);
  }
  output_.Hurry();
  return write(Part::kEnd);
}

}  // namespace hotwick::agent
