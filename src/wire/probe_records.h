#pragma once

// The ring's records for probes. They are frozen, like those of records.h.

#include <bit>
#include <cstddef>
#include <cstdint>

#include "wire/records.h"

namespace hotwick::wire {

// A site is what has a summary: the methods of one name, one instantiation, or one field.
inline constexpr size_t kMaxSites = 4096;
inline constexpr uint16_t kNoSite = UINT16_MAX;

// Tail: the name, then the source file.
struct SiteRecord {
  static constexpr RecordType kType = RecordType::kSite;
  uint16_t index;        // They count up from 0.
  uint16_t instance_of;  // The site of the open generic method, or kNoSite.
  uint32_t name_size;
};

enum class NoticeKind : uint8_t {
  kArmed = 0,     // The probes are in place in all that is loaded.
  kRefused = 1,   // The subject cannot be probed, and the text says why.
  kNote = 2,      // The text says what the probe cannot see.
  kNearName = 3,  // The subject is near the pattern `number`; nearer ones come first.
  kMatched = 4,   // The pattern `number` has matched something.
  kWaiting = 5,   // What the patterns name is known to be not yet loaded.
  // The probe is off. `number` is its share of a core, and the subject the costliest site's index.
  kTooCostly = 6,
  kLimitReached = 7,
  kTooMany = 8,  // `number` methods had no site left, or notices had no room.
  kDoubt = 9,    // The text says why a condition was first neither true nor false.
};

// Tail: the subject, then the text.
struct NoticeRecord {
  static constexpr RecordType kType = RecordType::kNotice;
  NoticeKind kind;
  uint8_t unused;
  uint16_t subject_size;
  uint32_t number;
};

// Durations in ticks fall in buckets: exact below 32, and then 32 for each power of two.
inline constexpr unsigned kBucketBits = 5;
inline constexpr unsigned kMaxTickBits = 48;
inline constexpr size_t kBuckets = (kMaxTickBits - kBucketBits + 1) << kBucketBits;

constexpr size_t BucketOf(uint64_t ticks) {
  if (ticks >> kMaxTickBits != 0) return kBuckets - 1;
  const unsigned shift = 63 - std::countl_zero(ticks | (1U << kBucketBits)) - kBucketBits;
  return (size_t{shift} << kBucketBits) + (ticks >> shift);
}
constexpr uint64_t FirstTickOf(size_t bucket) {
  const size_t shift = bucket >> kBucketBits == 0 ? 0 : (bucket >> kBucketBits) - 1;
  return uint64_t{bucket - (shift << kBucketBits)} << shift;
}

struct BucketCount {
  uint64_t bucket;
  uint64_t count;
};

// Of a very busy site that is only counted, one call in this many is timed, and stands for them
// all.
inline constexpr uint64_t kThinning = 16;

// A site's totals so far. Tail: a BucketCount for each bucket that is not empty.
struct TallyRecord {
  static constexpr RecordType kType = RecordType::kTally;
  uint32_t site;
  uint32_t thinned;  // 1 once that has happened.
  double ns_per_tick;
  // Calls, or passes of a line or a field, less the counts of the buckets. It may wrap below 0.
  uint64_t untimed;
  uint64_t errors;
  uint64_t max_ticks;
  uint64_t taken;      // Hits, or for inject faults, with those that were not shown.
  uint64_t limited;    // Not shown, for the rate limit.
  uint64_t dropped;    // Not shown, for want of room.
  uint64_t undecided;  // The condition was neither true nor false.
};

enum class HitKind : uint8_t {
  kReturned = 0,  // Values: a list of the arguments, then the result unless there is none.
  kThrew = 1,     // The same, with the exception.
  kLine = 2,      // One value for each output.
  kWrite = 3,     // The new value, then the old one if it is known.
  kRead = 4,      // The value.
  kFault = 5,     // A list of the arguments.
};

inline constexpr size_t kMaxHitValueBytes = 3072;

// Tail: the values, as in probe_values.h, and then FrameIds, leaf first.
struct HitRecord {
  static constexpr RecordType kType = RecordType::kHit;
  uint64_t time_ns;  // Unix; of a call's end.
  uint64_t duration_ns;
  uint32_t tid;
  uint32_t steps;  // The StepsRecords of this number hold the call's lines; or 0.
  uint16_t site;
  uint16_t value_bytes;
  HitKind kind;
  uint8_t truncated;
  uint16_t unused;
};

struct LineStep {
  uint64_t offset_ns;  // From the call's start.
  uint32_t line;
  uint32_t unused;
};

inline constexpr size_t kMaxLineSteps = 10'000;

// Some of the lines of a followed call; they come before its hit. Tail: LineSteps.
struct StepsRecord {
  static constexpr RecordType kType = RecordType::kSteps;
  uint32_t number;
  uint32_t unused;
  uint64_t left_out;  // Lines that ran after the last one that is kept.
};

}  // namespace hotwick::wire
