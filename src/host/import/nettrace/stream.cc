#include "host/import/nettrace/stream.h"

#include "host/import/nettrace/blocks.h"

namespace hotwick::imports::nettrace {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kSerializer = "\x14\0\0\0!FastSerialization.1"sv;
constexpr size_t kHeaderSize6 = 20;
constexpr uint32_t kNewestVersion = 6;
// An object begins, then its type does, which has no type of its own.
constexpr std::string_view kObjectStart = "\5\5\1";
// With the version of a block, and the oldest reader of it.
constexpr std::string_view kBlockStart = "\5\5\1\2\0\0\0\2\0\0\0"sv;
constexpr char kNoMoreObjects = 1;
constexpr char kObjectEnd = 6;
constexpr size_t kMaxFlaws = 10'000;

Block BlockNamed(std::string_view type) {
  if (type == "Trace") return Block::kTrace;
  if (type == "EventBlock") return Block::kEvents;
  if (type == "MetadataBlock") return Block::kMetadata;
  if (type == "StackBlock") return Block::kStacks;
  return type == "SPBlock" ? Block::kSequencePoint : Block::kOther;
}

class Stream {
 public:
  Stream(std::string_view file, bool is_6, const Visitor& visit)
      : file_(file), blocks_(is_6, visit) {}

  void ReadObjects(std::string_view rest) {
    while (!rest.empty() && GoesOn()) {
      outcome_.ended = rest.size() == 1 && rest[0] == kNoMoreObjects;
      if (outcome_.ended) return;
      Cursor cursor(rest);
      if (ReadObject(cursor)) {
        rest = cursor.rest();
        continue;
      }
      // The names of methods are in the last blocks, so those are worth a search.
      const size_t next = rest.find(kBlockStart, 1);
      if (next == std::string_view::npos && IsCut(rest, cursor)) return;
      Note({rest.data(), "a block is not where it should begin or end"});
      rest.remove_prefix(std::min(next, rest.size()));
    }
  }

  void ReadBlocks(Cursor cursor) {
    while (cursor.rest().size() >= sizeof(uint32_t) && GoesOn()) {
      const auto word = cursor.Read<uint32_t>();
      const auto block = static_cast<Block>(word >> 24);
      const size_t size = word & 0xffffff;
      if (size > cursor.rest().size()) return Read(block, cursor.rest(), /*whole=*/false);
      Read(block, cursor.Bytes(size), /*whole=*/true);
      outcome_.ended = block == Block::kEnd;
      if (!outcome_.ended) continue;
      if (!cursor.empty()) Note({cursor.rest().data(), "bytes follow the end of the trace"});
      return;
    }
  }

  Outcome Finish() {
    if (blocks_.flaw()) Note(*blocks_.flaw());
    outcome_.header = blocks_.header();
    outcome_.dropped = blocks_.dropped();
    outcome_.stopped_at = blocks_.stopped_at();
    return outcome_;
  }

 private:
  bool GoesOn() const { return blocks_.stopped_at() == nullptr && flaws_ < kMaxFlaws; }

  void Note(const Flaw& flaw) {
    ++flaws_;
    if (!outcome_.flaw || flaw.at < outcome_.flaw->at) outcome_.flaw = flaw;
  }

  void Read(Block block, std::string_view bytes, bool whole) {
    try {
      blocks_.Read(block, bytes);
    } catch (const Flaw& flaw) {
      if (whole) Note(flaw);
    }
  }

  // False unless it is whole.
  bool ReadObject(Cursor& cursor) {
    constexpr size_t kTraceSize = 48;
    open_block_ = Block::kOther;
    open_size_ = 0;
    try {
      if (cursor.Bytes(kObjectStart.size()) != kObjectStart) return false;
      cursor.Bytes(2 * sizeof(uint32_t));  // Its versions.
      const Block block = BlockNamed(cursor.Bytes(cursor.Read<uint32_t>()));
      if (cursor.Read<char>() != kObjectEnd) return false;
      const size_t size = block == Block::kTrace ? kTraceSize : cursor.Read<uint32_t>();
      if (block != Block::kTrace) cursor.Bytes((file_.data() - cursor.rest().data()) & 3);
      open_block_ = block;
      open_size_ = size;
      if (size >= cursor.rest().size() || cursor.rest()[size] != kObjectEnd) return false;
      Read(block, cursor.Bytes(size), /*whole=*/true);
      cursor.Read<char>();
      return true;
    } catch (const Flaw&) {
      return false;
    }
  }

  // Whether the file ends within the object that was not whole. If so, reads what there is of it.
  bool IsCut(std::string_view object, const Cursor& content) {
    constexpr size_t kLongestObjectHeader = 36;
    if (!kObjectStart.starts_with(object.substr(0, kObjectStart.size()))) return false;
    if (open_size_ < content.rest().size()) return object.size() < kLongestObjectHeader;
    Read(open_block_, content.rest(), /*whole=*/false);
    return true;
  }

  std::string_view file_;
  BlockReader blocks_;
  Outcome outcome_;
  size_t flaws_ = 0;
  Block open_block_ = Block::kOther;
  size_t open_size_ = 0;
};

uint32_t WordAt(std::string_view file, size_t offset) {
  return Cursor(file.substr(std::min(offset, file.size()))).ReadOr<uint32_t>(0);
}

}  // namespace

Result<Outcome> ReadEvents(std::string_view file, const std::string& name, const Visitor& visit) {
  const size_t objects = kMagic.size() + kSerializer.size();
  if (file.size() < objects) return Outcome{};
  const bool is_6 = WordAt(file, kMagic.size()) == 0;
  if (!is_6 && !file.substr(kMagic.size()).starts_with(kSerializer)) {
    return Outcome{.flaw = Flaw{file.data() + kMagic.size(), "its header is not a trace's"}};
  }
  // Before 6, that of the oldest reader which the first object allows.
  const uint32_t version =
      WordAt(file, (is_6 ? kMagic.size() : objects + kObjectStart.size()) + sizeof(uint32_t));
  if (version > kNewestVersion || (version == kNewestVersion) != is_6) {
    return Fail("{} has version {} of the nettrace format, and hotwick reads 4 to {}", name,
                version, kNewestVersion);
  }
  Stream stream(file, is_6, visit);
  is_6 ? stream.ReadBlocks(Cursor(file.substr(kHeaderSize6)))
       : stream.ReadObjects(file.substr(objects));
  return stream.Finish();
}

}  // namespace hotwick::imports::nettrace
