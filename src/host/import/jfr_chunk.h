#pragma once

// A JFR file is a run of chunks. Each has a header and then records: the metadata that describes
// its types, checkpoints with pools of constants, and events, which refer to those by key.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/import/jfr_pool.h"
#include "host/import/jfr_types.h"

namespace hotwick::imports::jfr {

inline constexpr std::string_view kMagic{"FLR\0", 4};
inline constexpr size_t kHeaderSize = 68;
inline constexpr uint64_t kMaxChunkSize = uint64_t{2} << 30;

struct Header {
  // `bytes` has kHeaderSize or more.
  static Header Parse(std::string_view bytes);

  uint16_t major = 0;
  uint16_t minor = 0;
  uint64_t size = 0;
  uint64_t last_checkpoint = 0;
  uint64_t metadata = 0;
  uint64_t start_ns = 0;  // Unix.
  uint64_t duration_ns = 0;
  uint64_t start_ticks = 0;
  uint64_t ticks_per_second = 0;
  bool finished = false;  // Otherwise its writer was still at work, and `size` is no end.
};

struct Flaw {
  size_t offset = 0;  // In the chunk.
  std::string_view what;
};

// It refers to the bytes, which may end early, and to the types.
class Chunk {
 public:
  // If the chunk has metadata, that replaces `types`, which are those of the chunk before.
  Chunk(std::string_view bytes, const Header& header, Types& types);

  const Header& header() const { return header_; }
  const Types& types() const { return types_; }
  // The first. One for which the bytes only end too soon is none.
  const std::optional<Flaw>& flaw() const { return flaw_; }
  void Blame(size_t offset, std::string_view what);

  // Calls `visit(type, offset, cursor)` for each event, while that returns true.
  template <typename Visit>
  void ForEachEvent(const Visit& visit) {
    const Type* type = nullptr;
    ForEachRecord([&](uint64_t id, size_t offset, Cursor& cursor) {
      if (id == kMetadataId || id == kCheckpointId) return true;
      if (type == nullptr || type->id != id) type = types_.WithId(id);
      if (type != nullptr) return visit(*type, offset, cursor);
      if (is_whole()) Blame(offset, "an event is of no known type");
      return true;
    });
  }

  // Null unless the field refers to a constant of that role, which is in a pool.
  Constant* Find(const Record& record, Key key, Role role) {
    const Field* const field = record.field(key);
    if (field == nullptr || !field->pooled || field->array || field->type->role != role) {
      return nullptr;
    }
    return pools_[field->type->index].Find(record[key]);
  }
  Record Read(const Record& referrer, Key key, const Constant& constant) const;
  Cursor CursorAt(size_t offset) const { return {bytes_, offset}; }
  // Of a string, or of a constant that holds only one. Empty if there is none.
  std::string Text(const Record& record, Key key);

  uint64_t TimeNs(uint64_t ticks) const;  // Unix.
  uint64_t DurationNs(uint64_t ticks) const;

 private:
  static constexpr uint64_t kMetadataId = 0;
  static constexpr uint64_t kCheckpointId = 1;

  bool is_whole() const { return header_.finished && bytes_.size() == header_.size; }

  // Returns where it stopped.
  template <typename Visit>
  size_t ForEachRecord(const Visit& visit) const {
    for (size_t offset = kHeaderSize;;) {
      std::optional<Cursor> cursor = OpenRecord(offset);
      if (!cursor) return offset;
      const size_t end = cursor->offset() + cursor->left();
      const uint64_t id = cursor->Number();
      if (!visit(id, offset, *cursor)) return offset;
      offset = end;
    }
  }

  // Just after the size of a record that is all there.
  std::optional<Cursor> OpenRecord(size_t offset) const {
    Cursor cursor(bytes_, offset);
    const uint64_t size = cursor.Number();
    if (size <= cursor.offset() - offset || size > bytes_.size() - offset) return std::nullopt;
    return Cursor(bytes_, cursor.offset(), offset + size);
  }

  std::optional<Cursor> OpenRecord(uint64_t offset, uint64_t id) const;
  void ReadTypes(const std::vector<size_t>& offsets);
  void FollowCheckpoints(size_t stop, std::vector<size_t>& offsets) const;
  bool IndexPools(Cursor cursor);
  std::string TextAt(size_t offset, bool may_be_pooled);
  const std::string& PooledText(const Type& type, uint64_t key);

  std::string_view bytes_;
  Header header_;
  Types& types_;
  double ns_per_tick_;
  std::optional<Flaw> flaw_;
  const Type* string_type_ = nullptr;
  std::vector<Pool> pools_;  // By type.
  size_t constants_ = 0;
  std::deque<std::string> texts_{""};
};

}  // namespace hotwick::imports::jfr
