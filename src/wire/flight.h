#pragma once

// What a flight recorder and an agent say to each other.

#include <cstdint>

#include "wire/messages.h"
#include "wire/records.h"

namespace hotwick::wire {

// The runtime has been asked for a dump. Only with kHearDumpRequests.
struct SaveRequest {
  MessageType type = MessageType::kSaveRequest;
};

// Under kRenewNames, a SymbolId or a FrameId has an epoch in its high bits, and the rest counts up
// from 1 in each epoch. The first definition of the next epoch begins it. The recorder knows the
// ids of that one, of the one before, and of epoch 0, which never comes again. All others read as
// "[unknown]".
inline constexpr unsigned kEpochShift = 21;
static_assert(kMaxFrames >> kEpochShift == 0 && kMaxSymbols >> kEpochShift == 0);

constexpr uint32_t NextEpoch(uint32_t epoch) { return epoch % (UINT32_MAX >> kEpochShift) + 1; }

template <typename Id>
constexpr uint32_t EpochOf(Id id) {
  return static_cast<uint32_t>(id) >> kEpochShift;
}

template <typename Id>
constexpr uint32_t NumberOf(Id id) {
  return static_cast<uint32_t>(id) & ((1U << kEpochShift) - 1);
}

}  // namespace hotwick::wire
