#include "host/symbols/portable_pdb.h"

#include <algorithm>
#include <span>

namespace hotwick::symbols {
namespace {

constexpr uint32_t kMethodDefTable = 0x06;
constexpr size_t kDocumentTable = 0x30;
constexpr size_t kMethodTable = 0x31;
constexpr int kRowBits = 24;

constexpr int64_t kOffsetAndLineLimit = 0x2000'0000;  // The format's own.
constexpr size_t kMaxBlobBytes = size_t{1} << 20;
constexpr size_t kMaxPathBytes = 4096;

// Reads ECMA-335's compressed integers (partition II, 23.2). After a failure they are all 0.
class Numbers {
 public:
  explicit Numbers(std::string_view bytes) : rest_(bytes) {}

  uint32_t Unsigned() { return Next().value; }

  // The sign is rotated into the lowest bit.
  int32_t Signed() {
    const auto [value, bits] = Next();
    return static_cast<int32_t>(value >> 1) - ((value & 1) != 0 ? 1 << (bits - 1) : 0);
  }

  std::string_view rest() const { return rest_; }
  bool failed() const { return failed_; }

 private:
  struct Number {
    uint32_t value = 0;
    int bits = 7;
  };

  Number Next() {
    const auto first = static_cast<uint8_t>(rest_.empty() ? 0xff : rest_[0]);
    Number number;
    if (first >= 0x80) number.bits = first < 0xc0 ? 14 : 29;
    const size_t size = (number.bits + 7) / 8;
    if (first >= 0xe0 || size > rest_.size()) {
      failed_ = true;
      rest_ = {};
      return number;
    }
    for (const char byte : rest_.substr(0, size)) {
      number.value = number.value << 8 | static_cast<uint8_t>(byte);
    }
    number.value &= (uint32_t{1} << number.bits) - 1;
    rest_.remove_prefix(size);
    return number;
  }

  std::string_view rest_;
  bool failed_ = false;
};

// Calls visit(offset, document, line) for the visible statements that begin up to `last_offset`.
// False if they are damaged.
template <typename Visit>
bool ForEachStatement(Numbers points, uint32_t document, uint32_t last_offset, Visit visit) {
  points.Unsigned();  // The signature of its locals.
  if (document == 0) document = points.Unsigned();
  std::optional<int64_t> line;
  uint64_t offset = 0;
  for (bool first = true; !points.rest().empty(); first = false) {
    const uint32_t advance = points.Unsigned();
    if (advance == 0 && !first) {
      document = points.Unsigned();
      continue;
    }
    offset += advance;
    if (offset > last_offset) break;
    const uint32_t lines = points.Unsigned();
    const uint32_t columns = points.Unsigned();
    if (lines == 0 && columns == 0) continue;  // Hidden.
    line = line ? *line + points.Signed() : int64_t{points.Unsigned()};
    points.Unsigned();  // Its first column.
    if (*line <= 0 || *line >= kOffsetAndLineLimit) return false;
    visit(static_cast<uint32_t>(offset), document, static_cast<uint32_t>(*line));
  }
  return !points.failed();
}

}  // namespace

std::optional<PortablePdb> PortablePdb::From(std::string bytes) {
  PortablePdb pdb(std::move(bytes));
  const auto id = FindMetadataStream(pdb.memory(), 0, "#Pdb");
  const auto blobs = FindMetadataStream(pdb.memory(), 0, "#Blob");
  const auto tables = TableDirectory::Read(pdb.memory(), 0);
  if (!id || !blobs || !tables || pdb.BytesOf(*id).size() < kIdBytes) return std::nullopt;
  // The documents come first, as a PDB has none of an assembly's own tables.
  const auto foreign = std::span(tables->rows).first(kDocumentTable);
  if (std::any_of(foreign.begin(), foreign.end(), [](uint32_t rows) { return rows != 0; })) {
    return std::nullopt;
  }
  pdb.id_ = *id;
  pdb.blobs_ = *blobs;
  pdb.tables_ = *tables;
  return pdb;
}

std::string_view PortablePdb::id() const { return BytesOf(id_).substr(0, kIdBytes); }

// No row is shorter than four bytes.
uint32_t PortablePdb::document_count() const {
  return static_cast<uint32_t>(std::min<size_t>(tables_.rows[kDocumentTable], bytes_.size() / 4));
}

uint32_t PortablePdb::method_count() const {
  return static_cast<uint32_t>(std::min<size_t>(tables_.rows[kMethodTable], bytes_.size() / 4));
}

PortablePdb::Points PortablePdb::PointsOf(uint32_t method_token) const {
  const uint32_t index = method_token - (kMethodDefTable << kRowBits) - 1;
  if (index >> kRowBits != 0 || index >= tables_.rows[kMethodTable]) return {};
  const uint32_t documents = tables_.rows[kDocumentTable];
  const size_t document_bytes = documents > UINT16_MAX ? 4 : 2;
  const uintptr_t row = tables_.first_row + documents * DocumentRowBytes() +
                        index * (document_bytes + tables_.blob_bytes);
  return {Blob(ReadIndex(memory(), row + document_bytes, tables_.blob_bytes)),
          ReadIndex(memory(), row, document_bytes)};
}

std::optional<SourceLine> PortablePdb::LineAt(uint32_t method_token, uint32_t offset) const {
  const Points points = PointsOf(method_token);
  Statement last;
  const auto keep = [&](uint32_t start, uint32_t document, uint32_t line) {
    last = {start, document, line};
  };
  if (offset >= kOffsetAndLineLimit ||
      !ForEachStatement(Numbers(points.blob), points.document, offset, keep) ||
      last.document - 1 >= tables_.rows[kDocumentTable]) {
    return std::nullopt;
  }
  return SourceLine{DocumentName(last.document), last.line};
}

std::vector<PortablePdb::Statement> PortablePdb::StatementsOf(uint32_t method_token,
                                                              size_t& budget) const {
  const Points points = PointsOf(method_token);
  const bool affordable = points.blob.size() <= budget;
  budget -= std::min(budget, points.blob.size());
  std::vector<Statement> statements;
  const auto add = [&](uint32_t offset, uint32_t document, uint32_t line) {
    statements.push_back({offset, document, line});
  };
  if (!affordable ||
      !ForEachStatement(Numbers(points.blob), points.document, kOffsetAndLineLimit, add)) {
    statements.clear();
  }
  return statements;
}

unwind::MemoryCopy PortablePdb::memory() const { return {0, std::as_bytes(std::span(bytes_))}; }

std::string_view PortablePdb::BytesOf(MetadataStream stream) const {
  const std::string_view bytes = bytes_;
  return bytes.substr(std::min(stream.start, bytes_.size()), stream.size);
}

std::string_view PortablePdb::Blob(uint32_t index) const {
  const std::string_view heap = BytesOf(blobs_);
  Numbers blob(heap.substr(std::min<size_t>(index, heap.size())));
  const size_t size = blob.Unsigned();
  return blob.rest().substr(0, size <= std::min(blob.rest().size(), kMaxBlobBytes) ? size : 0);
}

// A separator, and then the blobs that it joins.
std::string PortablePdb::DocumentName(uint32_t row) const {
  const uintptr_t address = tables_.first_row + (row - 1) * DocumentRowBytes();
  const std::string_view recipe = Blob(ReadIndex(memory(), address, tables_.blob_bytes));
  if (recipe.empty() || recipe.size() > kMaxPathBytes) return {};
  const std::string_view separator = recipe.substr(0, recipe[0] == 0 ? 0 : 1);
  Numbers parts(recipe.substr(1));
  std::string name(Blob(parts.Unsigned()));
  while (!parts.rest().empty() && name.size() <= kMaxPathBytes) {
    name.append(separator).append(Blob(parts.Unsigned()));
  }
  return parts.failed() || name.size() > kMaxPathBytes ? std::string() : name;
}

}  // namespace hotwick::symbols
