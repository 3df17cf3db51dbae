// The tables of a portable PDB that tell which variables are in scope.

#include <algorithm>
#include <array>
#include <cstring>

#include "host/symbols/portable_pdb.h"

namespace hotwick::symbols {
namespace {

enum Table : uint8_t {
  kMethodDef = 0x06,
  kDocument = 0x30,
  kMethod = 0x31,
  kScope = 0x32,
  kVariable = 0x33,
  kConstant = 0x34,
  kImports = 0x35,
  kStateMachine = 0x36,
  kCustom = 0x37,
};

constexpr uint32_t kMethodToken = uint32_t{kMethodDef} << 24;
// Of one method: the rows that are read of a table, and the variables that are given.
constexpr uint32_t kMaxRows = 1 << 14;
constexpr size_t kMaxVariables = 1024;
constexpr size_t kMaxNameBytes = 1024;

// What can own a row of kCustom, which has five bits to say which.
constexpr std::array<uint8_t, 27> kOwners = {0x00, 0x01, 0x02, 0x04, 0x06, 0x08, 0x09, 0x0a, 0x0e,
                                             0x11, 0x14, 0x17, 0x1a, 0x1b, 0x20, 0x23, 0x26, 0x27,
                                             0x28, 0x2a, 0x2b, 0x2c, 0x30, 0x32, 0x33, 0x34, 0x35};
constexpr int kOwnerBits = 5;

// 6DA9A61E-F8C7-4874-BE62-68BC5630DF71
constexpr std::array<uint8_t, 16> kHoistedScopes = {0x1e, 0xa6, 0xa9, 0x6d, 0xc7, 0xf8, 0x74, 0x48,
                                                    0xbe, 0x62, 0x68, 0xbc, 0x56, 0x30, 0xdf, 0x71};

bool Covers(uint32_t start, uint32_t length, uint32_t offset) {
  return offset >= start && offset - start < length;
}

}  // namespace

class PortablePdb::Tables {
 public:
  explicit Tables(const PortablePdb& pdb) : memory_(pdb.memory()), rows_(pdb.tables_.rows) {
    ReadAssemblysRows(pdb.id_.start);
    const auto index = [&](Table table) -> size_t { return rows_[table] > UINT16_MAX ? 4 : 2; };
    const bool many_owners = std::ranges::any_of(
        kOwners, [&](uint8_t table) { return rows_[table] > UINT16_MAX >> kOwnerBits; });
    const size_t text = pdb.tables_.string_bytes;
    const size_t guid = pdb.tables_.guid_bytes;
    const size_t blob = pdb.tables_.blob_bytes;
    widths_ = {{{blob, guid, blob, guid},
                {index(kDocument), blob},
                {index(kMethodDef), index(kImports), index(kVariable), index(kConstant), 4, 4},
                {2, 2, text},
                {text, blob},
                {index(kImports), blob},
                {index(kMethodDef), index(kMethodDef)},
                {many_owners ? 4U : 2U, guid, blob}}};
    uintptr_t start = pdb.tables_.first_row;
    for (size_t i = 0; i < widths_.size(); ++i) {
      starts_[i] = start;
      start += rows_[kDocument + i] * BytesBefore(i, kMaxColumns);
    }
  }

  uint32_t Rows(Table table) const { return rows_[table]; }

  uint32_t Cell(Table table, uint32_t row, size_t column) const {
    const size_t i = table - kDocument;
    return ReadIndex(memory_,
                     starts_[i] + (row - 1) * BytesBefore(i, kMaxColumns) + BytesBefore(i, column),
                     widths_[i][column]);
  }

  // In a table that is sorted by its first column.
  std::vector<uint32_t> RowsWith(Table table, uint32_t key) const {
    uint32_t below = 0;
    for (uint32_t high = Rows(table); below < high;) {
      const uint32_t middle = below + (high - below) / 2;
      if (Cell(table, middle + 1, 0) < key) {
        below = middle + 1;
      } else {
        high = middle;
      }
    }
    std::vector<uint32_t> rows;
    while (below < Rows(table) && rows.size() < kMaxRows && Cell(table, below + 1, 0) == key) {
      rows.push_back(++below);
    }
    return rows;
  }

 private:
  static constexpr size_t kMaxColumns = 6;
  static constexpr size_t kCount = kCustom - kDocument + 1;

  // After the id and the entry point: a bit for each table, and the rows of each that has one.
  void ReadAssemblysRows(uintptr_t stream) {
    uintptr_t at = stream + kIdBytes + sizeof(uint32_t);
    const uint64_t present = memory_.Load<uint64_t>(at).value_or(0);
    at += sizeof(present);
    for (size_t table = 0; table < kDocument; ++table) {
      if ((present >> table & 1) == 0) continue;
      rows_[table] = ReadIndex(memory_, at, sizeof(uint32_t));
      at += sizeof(uint32_t);
    }
  }

  size_t BytesBefore(size_t i, size_t column) const {
    size_t bytes = 0;
    while (column-- > 0) bytes += widths_[i][column];
    return bytes;
  }

  unwind::MemoryCopy memory_;
  std::array<uint32_t, 64> rows_;
  std::array<std::array<size_t, kMaxColumns>, kCount> widths_{};
  std::array<uintptr_t, kCount> starts_{};
};

std::vector<PortablePdb::Local> PortablePdb::LocalsAt(uint32_t method_token,
                                                      uint32_t offset) const {
  const Tables tables(*this);
  const std::string_view names =
      BytesOf(FindMetadataStream(memory(), 0, "#Strings").value_or(MetadataStream{}));
  std::vector<Local> locals;
  for (const uint32_t scope : tables.RowsWith(kScope, method_token - kMethodToken)) {
    if (!Covers(tables.Cell(kScope, scope, 4), tables.Cell(kScope, scope, 5), offset)) continue;
    const uint32_t end =
        scope == tables.Rows(kScope) ? UINT32_MAX : tables.Cell(kScope, scope + 1, 2);
    for (uint32_t row = tables.Cell(kScope, scope, 2);
         row < end && row - 1 < tables.Rows(kVariable) && locals.size() < kMaxVariables; ++row) {
      const std::string_view name = names.substr(
          std::min<size_t>(tables.Cell(kVariable, row, 2), names.size()), kMaxNameBytes);
      locals.push_back({static_cast<uint16_t>(tables.Cell(kVariable, row, 1)),
                        std::string(name.substr(0, name.find('\0')))});
    }
  }
  return locals;
}

std::vector<uint32_t> PortablePdb::HoistedAt(uint32_t method_token, uint32_t offset) const {
  using Guid = std::array<uint8_t, 16>;
  const Tables tables(*this);
  const auto guids = FindMetadataStream(memory(), 0, "#GUID");
  if (!guids) return {};
  for (const uint32_t row : tables.RowsWith(kCustom, (method_token - kMethodToken) << kOwnerBits)) {
    const uintptr_t kind = guids->start + (tables.Cell(kCustom, row, 1) - 1) * sizeof(Guid);
    if (memory().Load<Guid>(kind) != kHoistedScopes) continue;
    std::string_view scopes = Blob(tables.Cell(kCustom, row, 2));
    std::vector<uint32_t> numbers;
    std::array<uint32_t, 2> scope{};
    for (uint32_t number = 1; scopes.size() >= sizeof(scope) && numbers.size() < kMaxVariables;
         ++number, scopes.remove_prefix(sizeof(scope))) {
      std::memcpy(scope.data(), scopes.data(), sizeof(scope));
      if (Covers(scope[0], scope[1], offset)) numbers.push_back(number);
    }
    return numbers;
  }
  return {};
}

uint32_t PortablePdb::KickoffOf(uint32_t method_token) const {
  const Tables tables(*this);
  const auto rows = tables.RowsWith(kStateMachine, method_token - kMethodToken);
  return rows.empty() ? 0 : kMethodToken + tables.Cell(kStateMachine, rows[0], 1);
}

}  // namespace hotwick::symbols
