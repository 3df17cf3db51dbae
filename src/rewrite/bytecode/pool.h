#pragma once

#include <cstdint>
#include <string_view>

#include "base/flat_map.h"
#include "rewrite/bytecode/bytes.h"
#include "rewrite/bytecode/class_file.h"

namespace hotwick::bytecode {

// What is added at the end of a class's constant pool, so that every old index stays right. Texts
// and classes that the pool has are used again. An index is 0 when there was no room.
class Pool {
 public:
  explicit Pool(const ClassFile& file) : file_(file), count_(file.pool_count()) {}

  uint16_t Utf8(std::string_view text);
  // Of an array of `name`, if `dimensions` is not 0.
  uint16_t Class(std::string_view name, size_t dimensions = 0);
  uint16_t Member(Tag tag, const Reference& member);

  // Whether an index was 0 since the last call.
  bool TakeOverflow();
  bool ok() const { return ok_ && added_.ok() && entry_.ok() && name_.ok(); }
  size_t count() const { return count_; }
  Bytes added() const { return added_.view(); }

 private:
  struct Known {
    uint32_t at;  // In the file for an old index, and else in added_.
    uint16_t index;
  };

  void LearnOldEntries();
  uint16_t Pair(Tag tag, uint16_t first, uint16_t second);
  uint16_t AddEntry();

  const ClassFile& file_;
  base::FlatMap<Known> known_{1 << 16};  // By the hash of the entry's bytes.
  Writer added_;
  Writer entry_;
  Writer name_;
  size_t count_;
  bool learnt_ = false;
  bool overflow_ = false;
  bool ok_ = true;
};

}  // namespace hotwick::bytecode
