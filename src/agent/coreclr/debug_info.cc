#include "agent/coreclr/debug_info.h"

#include <algorithm>
#include <cstring>

namespace hotwick::agent::coreclr {
namespace {

// What stands for an IL offset where there is none, besides kNoIlOffset.
constexpr uint32_t kProlog = 0xfffffffe;
constexpr uint32_t kEpilog = 0xfffffffd;

constexpr bool IsReal(uint32_t il_offset) { return il_offset < kEpilog; }

}  // namespace

// Numbers of three bits to a half byte, whose fourth bit says that more follow.
class DebugInfoReader::Nibbles {
 public:
  explicit Nibbles(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  uint32_t Unsigned() {
    uint32_t value = 0;
    for (uint32_t nibble = 8; nibble >= 8;) {
      nibble = Next();
      value = (value << 3) | (nibble & 7);
    }
    return value;
  }
  // Adds a signed difference to `value`.
  uint32_t Advance(uint32_t& value) {
    const uint32_t step = Unsigned();
    return value += (step & 1) != 0 ? -(step >> 1) : step >> 1;
  }
  uintptr_t Pointer() {
    uintptr_t value = 0;
    for (int shift = 0; shift < 64; shift += 4) value |= uintptr_t{Next()} << shift;
    return value;
  }

  size_t bytes_read() const { return (position_ + 1) / 2; }
  bool overrun() const { return bytes_read() > bytes_.size(); }
  bool finished() const { return bytes_read() == bytes_.size(); }

 private:
  uint32_t Next() {
    const size_t at = position_++;
    return at / 2 < bytes_.size() ? (bytes_[at / 2] >> (at % 2 * 4)) & 15 : 0;
  }

  std::span<const uint8_t> bytes_;
  size_t position_ = 0;
};

namespace {

// Each of these calls visit(bytes of code since the last entry, IL offset), and is true if the
// table was sound. Until .NET 9 all is in nibbles.
template <typename Nibbles, typename Visit>
bool VisitNibbleBounds(Nibbles in, Visit visit) {
  for (uint32_t count = in.Unsigned(); count > 0 && !in.overrun(); --count) {
    const uint32_t step = in.Unsigned();
    visit(step, in.Unsigned() + kEpilog);
    in.Unsigned();
  }
  return in.finished();
}

// From .NET 10 on the entries are bit fields, whose widths the table states.
template <typename Nibbles, typename Visit>
bool VisitPackedBounds(Nibbles in, std::span<const uint8_t> table, Visit visit) {
  constexpr uint64_t kKindBits = 2;
  constexpr uint64_t kWidestEntry = 56;
  const uint64_t count = in.Unsigned();
  const uint64_t step_bits = uint64_t{in.Unsigned()} + 1;
  const uint64_t il_bits = uint64_t{in.Unsigned()} + 1;
  const uint64_t width = kKindBits + step_bits + il_bits;
  if (width > kWidestEntry || in.bytes_read() + (count * width + 7) / 8 != table.size()) {
    return false;
  }
  for (uint64_t index = 0; index < count; ++index) {
    const uint64_t bit = 8 * in.bytes_read() + index * width;
    uint64_t entry = 0;
    std::memcpy(&entry, &table[bit / 8], std::min(sizeof(entry), table.size() - bit / 8));
    entry = ((entry >> (bit % 8)) & ((uint64_t{1} << width) - 1)) >> kKindBits;
    visit(static_cast<uint32_t>(entry & ((uint64_t{1} << step_bits) - 1)),
          static_cast<uint32_t>(entry >> step_bits) + kEpilog);
  }
  return true;
}

}  // namespace

std::span<const uint8_t> DebugInfoReader::Copy(const unwind::Memory& memory, uintptr_t address,
                                               size_t size) {
  too_large_ |= size > kMaxTableBytes;
  if (size == 0 || !bytes_.Resize(size) || !memory.Read(address, bytes_.data(), size)) return {};
  return bytes_.view();
}

std::optional<DebugInfoReader::Statement> DebugInfoReader::FindStatement(
    const unwind::Memory& memory, uintptr_t address, uint32_t offset) {
  // A profiler has rewritten the IL, and a second table has the offsets of the original.
  constexpr uint32_t kTwoTables = 0xffffffff;
  std::array<uint8_t, 24> sizes{};
  size_t readable = sizes.size();
  while (readable > 0 && !memory.Read(address, sizes.data(), readable)) --readable;
  Nibbles header(sizes);
  uint32_t size = header.Unsigned();
  const bool mapped_back = size == kTwoTables;
  if (mapped_back) {
    address += header.Unsigned();
    size = header.Unsigned();
  }
  header.Unsigned();  // The size of the table of variables.
  const auto table = Copy(memory, address + header.bytes_read(), size);

  Statement found;
  uint32_t start = 0;
  uint32_t last_real = kNoIlOffset;
  // A prolog counts for the statement after it, and an epilog for the one before.
  const auto visit = [&](uint32_t step, uint32_t il_offset) {
    start += step;
    if (IsReal(il_offset)) last_real = il_offset;
    if (start <= offset) {
      found = {start, il_offset == kEpilog ? last_real : il_offset, IsReal(il_offset)};
      return;
    }
    found.end = std::min(found.end, start);
    if (found.il_offset == kProlog && IsReal(il_offset)) found.il_offset = il_offset;
  };
  const bool sound = runtime_major_ < 10 ? VisitNibbleBounds(Nibbles(table), visit)
                                         : VisitPackedBounds(Nibbles(table), table, visit);
  if (!sound) return std::nullopt;
  if (found.il_offset == kProlog) found.il_offset = 0;
  found.mapped_back = mapped_back;
  return found;
}

Origin DebugInfoReader::InPrecompiled(const unwind::Memory& memory, uintptr_t address,
                                      uint32_t offset) {
  Origin origin;
  if (!knows_format()) return origin;
  const Statement statement = FindStatement(memory, address, offset).value_or(Statement{});
  origin.il_offset = statement.il_offset;
  origin.next_offset = statement.end;
  return origin;
}

Origin DebugInfoReader::InCompiled(const unwind::Memory& memory, uintptr_t address,
                                   FunctionId function, uint32_t offset) {
  constexpr uint8_t kHasPatchpoints = 1;
  constexpr uint8_t kHasInlineTree = 2;
  // The patchpoints' record has a word for each local variable, after a fixed part.
  const size_t local_count_field = runtime_major_ < 10 ? 8 : 16;
  constexpr size_t kBytesFromLocalCount = 24;
  Origin origin;
  if (!knows_format()) return origin;
  const uint8_t parts = memory.Load<uint8_t>(address++).value_or(0xff);
  if (parts > (kHasPatchpoints | kHasInlineTree)) return origin;
  if ((parts & kHasPatchpoints) != 0) {
    address += local_count_field;
    const size_t locals = memory.Load<uint32_t>(address).value_or(0);
    address += kBytesFromLocalCount + locals * sizeof(uint32_t);
  }
  size_t tree_bytes = 0;
  if ((parts & kHasInlineTree) != 0) {
    tree_bytes = memory.Load<uint32_t>(address).value_or(0);
    address += sizeof(uint32_t);
  }
  too_large_ = false;
  const auto statement = FindStatement(memory, address + tree_bytes, offset);
  origin.too_large = too_large_;
  if (!statement) return origin;
  origin.il_offset = statement->il_offset;
  origin.next_offset = statement->end;
  origin.mapped_back = statement->mapped_back;
  origin.inlining_withheld = tree_bytes == 0;
  if (statement->in_body) {
    AddInlined(Copy(memory, address, tree_bytes), function, offset, statement->start, origin);
  }
  origin.too_large = too_large_;
  return origin;
}

bool DebugInfoReader::ReadTree(Nibbles& in, uint32_t count) {
  too_large_ |= count > kMaxNodes;
  if (count == 0 || !nodes_.Resize(count)) return false;
  Node last{.call_offset = kProlog};
  for (Node& node : nodes_) {
    node = {in.Pointer(), in.Advance(last.call_offset), in.Advance(last.child),
            in.Advance(last.sibling), count};
    if (in.overrun() || node.child >= count || node.sibling >= count) return false;
  }
  for (uint32_t parent = 0; parent < count; ++parent) {
    for (uint32_t child = nodes_[parent].child; child != 0; child = nodes_[child].sibling) {
      if (nodes_[child].parent != count) return false;
      nodes_[child].parent = parent;
    }
  }
  return std::ranges::count(nodes_, count, &Node::parent) == 1;
}

size_t DebugInfoReader::LevelOf(uint32_t node, size_t depth) const {
  const auto path = std::span(path_).first(depth);
  for (size_t steps = 0; steps < Origin::kMaxInlined && node != 0 && node < nodes_.size();
       ++steps) {
    const auto found = std::ranges::find(path, node);
    if (found != path.end()) return found - path.begin();
    node = nodes_[node].parent;
  }
  return depth;
}

void DebugInfoReader::AddInlined(std::span<const uint8_t> table, FunctionId function,
                                 uint32_t offset, uint32_t statement_start, Origin& origin) {
  Nibbles in(table);
  const uint32_t node_count = in.Unsigned();
  uint32_t count = in.Unsigned();
  if (node_count < 2 || !ReadTree(in, node_count) || nodes_[0].function != function) return;

  struct Entry {
    uint32_t start = 0;
    uint32_t node = 0;
    uint32_t il_offset = kProlog;
  };
  Entry found;
  for (Entry entry; count > 0 && !in.overrun(); --count) {
    entry.start += in.Unsigned();
    in.Advance(entry.node);
    in.Advance(entry.il_offset);
    in.Unsigned();
    if (entry.start <= offset) found = entry;
  }
  // An entry reaches no further than the method's own statement that holds it.
  if (!in.finished() || found.node >= node_count || found.start < statement_start) return;

  size_t depth = 0;
  uint32_t il_offset = found.il_offset;
  for (uint32_t node = found.node; node != 0; node = nodes_[node].parent) {
    too_large_ |= depth == Origin::kMaxInlined;
    if (depth == Origin::kMaxInlined) return;
    path_[depth] = node;
    origin.inlined[depth++] = {nodes_[node].function, IsReal(il_offset) ? il_offset : kNoIlOffset};
    // The JIT of .NET 10 leaves it uninitialised.
    il_offset = runtime_major_ < 10 ? nodes_[node].call_offset : kNoIlOffset;
  }
  origin.inlined_count = depth;
}

}  // namespace hotwick::agent::coreclr
