#include "host/import/jfr_chunk.h"

#include <algorithm>
#include <cmath>

namespace hotwick::imports::jfr {
namespace {

// Sums of a few times stay within 64 bits, whatever the file says.
constexpr uint64_t kLatestNs = uint64_t{1} << 62;
constexpr double kLongestNs = 0x1p50;
constexpr size_t kMaxConstants = 20'000'000;

uint64_t BigEndian(std::string_view bytes, size_t offset, size_t size) {
  uint64_t value = 0;
  for (const char byte : bytes.substr(offset, size)) {
    value = value << 8 | static_cast<uint8_t>(byte);
  }
  return value;
}

}  // namespace

Header Header::Parse(std::string_view bytes) {
  const auto at = [&](size_t offset) { return BigEndian(bytes, offset, sizeof(uint64_t)); };
  // The JDK counts its flushes in byte 64, and clears that at the end.
  return {.major = static_cast<uint16_t>(BigEndian(bytes, 4, 2)),
          .minor = static_cast<uint16_t>(BigEndian(bytes, 6, 2)),
          .size = at(8),
          .last_checkpoint = at(16),
          .metadata = at(24),
          .start_ns = std::min(at(32), kLatestNs),
          .duration_ns = std::min(at(40), static_cast<uint64_t>(kLongestNs)),
          .start_ticks = at(48),
          .ticks_per_second = at(56),
          .finished = at(8) != 0 && at(24) != 0 && bytes[64] == 0};
}

Chunk::Chunk(std::string_view bytes, const Header& header, Types& types)
    : bytes_(bytes),
      header_(header),
      types_(types),
      ns_per_tick_(
          header.ticks_per_second == 0 ? 1 : 1e9 / static_cast<double>(header.ticks_per_second)) {
  // The header names only the last of each, which a cut file lacks. So they are searched for.
  std::vector<size_t> metadata;
  std::vector<size_t> checkpoints;
  const size_t stop = ForEachRecord([&](uint64_t id, size_t offset, const Cursor&) {
    if (id == kMetadataId) metadata.push_back(offset);
    if (id == kCheckpointId) checkpoints.push_back(offset);
    return true;
  });
  if (header.metadata >= kHeaderSize && header.metadata < bytes.size()) {
    metadata.push_back(header.metadata);
  }
  ReadTypes(metadata);
  pools_.resize(types_.all().size());
  const auto text = std::ranges::find(types_.all(), Layout::kText, &Type::layout);
  if (text != types_.all().end()) string_type_ = &*text;

  if (stop != bytes.size() && is_whole()) {
    Blame(stop, "a record has a wrong size");
    FollowCheckpoints(stop, checkpoints);
  }
  for (const size_t offset : checkpoints) {
    const std::optional<Cursor> cursor = OpenRecord(offset, kCheckpointId);
    if (cursor && !IndexPools(*cursor) && is_whole()) {
      Blame(offset, "constants cannot be read, or are over a limit");
    }
  }
  if (is_whole()) return;
  // The checkpoint in which the bytes end has whole constants up to there.
  Cursor last(bytes, stop);
  last.Number();
  if (last.Number() == kCheckpointId) IndexPools(last);
}

void Chunk::Blame(size_t offset, std::string_view what) {
  if (!flaw_ || offset < flaw_->offset) flaw_ = {offset, what};
}

std::optional<Cursor> Chunk::OpenRecord(uint64_t offset, uint64_t id) const {
  if (offset < kHeaderSize || offset >= bytes_.size()) return std::nullopt;
  std::optional<Cursor> cursor = OpenRecord(offset);
  return cursor && cursor->Number() == id ? cursor : std::nullopt;
}

// Each describes all that those before it do.
void Chunk::ReadTypes(const std::vector<size_t>& offsets) {
  for (size_t left = offsets.size(); left > 0; --left) {
    const size_t offset = offsets[left - 1];
    const std::optional<Cursor> cursor = OpenRecord(offset, kMetadataId);
    std::optional<Types> parsed = cursor ? Types::Parse(*cursor) : std::nullopt;
    if (parsed) {
      types_ = std::move(*parsed);
      return;
    }
    if (is_whole()) Blame(offset, "the metadata cannot be read, or is over a limit");
  }
  if (offsets.empty() && is_whole()) Blame(0, "the chunk has no metadata");
}

// Adds those after `stop`. Each tells how far back the one before it is.
void Chunk::FollowCheckpoints(size_t stop, std::vector<size_t>& offsets) const {
  for (uint64_t offset = header_.last_checkpoint, end = bytes_.size(); offset > stop;) {
    std::optional<Cursor> cursor = OpenRecord(offset, kCheckpointId);
    if (!cursor || cursor->offset() + cursor->left() > end) return;
    offsets.push_back(offset);
    for (int unused = 0; unused < 2; ++unused) cursor->Number();  // A time and a duration.
    end = offset;
    offset += cursor->Number();
  }
}

bool Chunk::IndexPools(Cursor cursor) {
  for (int unused = 0; unused < 3; ++unused) cursor.Number();  // As above, and that distance.
  cursor.Byte();                                               // Why it was written.
  for (uint64_t pools = cursor.Number(); pools != 0; --pools) {
    const Type* const type = types_.WithId(cursor.Number());
    if (type == nullptr || cursor.failed()) return false;
    // Where the bytes end early, there are fewer.
    const uint64_t declared = cursor.Number();
    const size_t most = std::min<uint64_t>(declared, cursor.left());
    if (most > kMaxConstants - constants_) return false;
    constants_ += most;
    Pool& pool = pools_[type->index];
    pool.Reserve(most);
    for (uint64_t count = 0; count < declared; ++count) {
      const uint64_t key = cursor.Number();
      const size_t offset = cursor.offset();
      Record::Skip(*type, cursor);
      if (cursor.failed()) return false;
      pool.Add(key, static_cast<uint32_t>(offset));
    }
  }
  return !cursor.failed();
}

Record Chunk::Read(const Record& referrer, Key key, const Constant& constant) const {
  Cursor cursor = CursorAt(constant.offset);
  return {*referrer.field(key)->type, cursor};
}

std::string Chunk::Text(const Record& record, Key key) {
  const Field* const field = record.field(key);
  if (field == nullptr || field->array) return {};
  if (field->layout == Layout::kText) return TextAt(record[key], true);
  if (!field->pooled || field->type->role != Role::kOther) return {};
  return PooledText(*field->type, record[key]);
}

std::string Chunk::TextAt(size_t offset, bool may_be_pooled) {
  Cursor cursor = CursorAt(offset);
  if (static_cast<TextForm>(cursor.Byte()) != TextForm::kPooled) return CursorAt(offset).Text();
  return may_be_pooled ? PooledText(*string_type_, cursor.Number()) : std::string();
}

const std::string& Chunk::PooledText(const Type& type, uint64_t key) {
  Constant* const constant = pools_[type.index].Find(key);
  if (constant == nullptr) return texts_.front();
  if (constant->memo == Constant::kUnread) {
    const bool wraps =
        !type.fields.empty() && type.fields[0].layout == Layout::kText && !type.fields[0].array;
    const bool has_text = wraps || type.layout == Layout::kText;
    texts_.push_back(has_text ? TextAt(constant->offset, wraps) : std::string());
    constant->memo = static_cast<uint32_t>(texts_.size() - 1);
  }
  return texts_[constant->memo];
}

uint64_t Chunk::TimeNs(uint64_t ticks) const {
  // What lasted across the change of chunks began before this one.
  if (static_cast<int64_t>(ticks - header_.start_ticks) >= 0) {
    return header_.start_ns + DurationNs(ticks - header_.start_ticks);
  }
  return header_.start_ns - std::min(header_.start_ns, DurationNs(header_.start_ticks - ticks));
}

uint64_t Chunk::DurationNs(uint64_t ticks) const {
  const double ns = static_cast<double>(static_cast<int64_t>(ticks)) * ns_per_tick_;
  return std::llrint(std::clamp(ns, 0.0, kLongestNs));
}

}  // namespace hotwick::imports::jfr
