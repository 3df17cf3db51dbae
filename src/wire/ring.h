#pragma once

// The memory that the agent and the recorder share: a ring of records, with one writer and one
// reader. Neither waits for the other, and neither trusts the other: each keeps its own position
// privately, checks the other's, and never touches a byte outside the ring.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "wire/records.h"

namespace hotwick::wire {

// Positions count bytes from the session's start, and never wrap.
struct RingHeader {
  alignas(64) std::atomic<uint64_t> written;
  alignas(64) std::atomic<uint64_t> read;
};

struct RecordHeader {
  uint32_t size;  // Of what follows.
  RecordType type;
  uint16_t unused;
};

inline constexpr size_t kRingBytes = size_t{1} << 20;
inline constexpr size_t kSharedBytes = sizeof(RingHeader) + kRingBytes;
inline constexpr size_t kMaxRecordBytes = size_t{1} << 16;

class RingWriter {
 public:
  // `shared` is kSharedBytes long, and starts as zeroes.
  explicit RingWriter(void* shared) : header_(static_cast<RingHeader*>(shared)) {}

  // False, with nothing written, when it does not fit.
  template <typename Record>
  [[nodiscard]] bool Write(const Record& record, std::string_view tail = {},
                           std::string_view more_tail = {}) {
    return WriteParts(Record::kType,
                      {{reinterpret_cast<const char*>(&record), sizeof(record)}, tail, more_tail});
  }

  [[nodiscard]] bool WriteParts(RecordType type, std::initializer_list<std::string_view> parts);

  size_t free_bytes() const;

 private:
  void Put(const void* bytes, size_t size);

  RingHeader* header_;
  uint64_t position_ = 0;
};

// A private copy of one record.
struct RecordView {
  RecordType type;
  std::string_view bytes;

  // None when this is some other record, or too short.
  template <typename Record>
  std::optional<Record> As() const {
    if (type != Record::kType || bytes.size() < sizeof(Record)) return std::nullopt;
    Record record;
    std::memcpy(&record, bytes.data(), sizeof(record));
    return record;
  }

  template <typename Record>
  std::string_view TailOf(const Record& /*parsed*/) const {
    return {bytes.data() + sizeof(Record), bytes.size() - sizeof(Record)};
  }
};

class RingReader {
 public:
  explicit RingReader(void* shared) : header_(static_cast<RingHeader*>(shared)) {}

  // Copies the next record to `buffer`. None when the ring is empty or corrupt.
  std::optional<RecordView> Next(std::span<char, kMaxRecordBytes> buffer);

  bool corrupt() const { return corrupt_; }

 private:
  void Take(void* out, size_t size);

  RingHeader* header_;
  uint64_t position_ = 0;
  bool corrupt_ = false;
};

}  // namespace hotwick::wire
