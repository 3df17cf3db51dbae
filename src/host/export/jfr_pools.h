#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "host/export/jfr_bytes.h"
#include "host/export/jfr_schema.h"
#include "host/recording/recording.h"

namespace hotwick::exports::jfr {

inline constexpr uint64_t kMaxChunkSize = (uint64_t{2} << 30) - (uint64_t{1} << 20);

// The constants of one chunk. Each method adds one if it is new, and returns its key; 0 is none.
class Pools {
 public:
  static constexpr uint64_t kDefaultState = 0;
  static constexpr uint64_t kBeforeGc = 0;
  static constexpr uint64_t kAfterGc = 1;
  static uint64_t State(std::string_view ours);

  // The JDK takes a key that it met in the chunk before for the same constant. So all chunks draw
  // theirs from one `last_key`.
  Pools(const recording::Recording& recording, uint64_t& last_key);

  uint64_t Thread(uint32_t thread);
  // Without a type at its leaf.
  uint64_t Stack(uint32_t stack);
  uint64_t Class(std::string_view type);
  uint64_t Method(std::string_view name, bool managed);
  uint64_t String(std::string_view text);

  uint64_t size() const { return size_; }
  // The record that holds them all.
  Bytes MakeCheckpoint() const;

 private:
  struct Pool {
    uint64_t count = 0;
    Bytes bytes;
    std::unordered_map<std::string, uint64_t> keys;  // By content.
  };

  void Put(Id type, uint64_t key, const Bytes& content);
  uint64_t Intern(Id type, const Bytes& content);
  uint64_t Symbol(std::string_view text) { return Intern(kSymbol, Bytes().Text(text)); }
  uint64_t InternalClass(std::string_view name);
  const Bytes& Frame(uint32_t index);

  const recording::Recording& recording_;
  uint64_t& last_key_;
  uint64_t size_ = 0;
  std::map<Id, Pool> pools_;
  std::unordered_map<uint32_t, uint64_t> threads_;
  std::unordered_map<uint32_t, uint64_t> stacks_;
  std::unordered_map<uint32_t, Bytes> frames_;
  std::unordered_map<std::string_view, uint64_t> classes_;  // The recording owns the names.
};

}  // namespace hotwick::exports::jfr
