#pragma once

// The sites and notices of the probe, from when a prober makes them until the walker takes them.

#include <cstdint>
#include <string_view>

#include "base/array.h"
#include "wire/probe_records.h"
#include "wire/ring.h"

namespace hotwick::agent::probes {

inline constexpr size_t kMaxQueuedBytes = size_t{16} << 20;

// False without memory.
bool OpenLedger();
void CloseLedger();

void AddNotice(wire::NoticeKind kind, uint32_t number = 0, std::string_view subject = {},
               std::string_view text = {});
// For the patterns that have matched nothing.
void AddNearNames();

// Swaps what is queued into `records`, which is empty: for each a wire::RecordHeader and its bytes.
void TakeQueued(base::Array<char>& records);

}  // namespace hotwick::agent::probes
