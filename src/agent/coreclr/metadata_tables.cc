#include "agent/coreclr/metadata_tables.h"

#include <algorithm>
#include <string_view>

#include "unwind/pe_file.h"

namespace hotwick::agent::coreclr {
namespace {

enum Table : uint8_t {
  kModule = 0x00,
  kTypeRef = 0x01,
  kTypeDef = 0x02,
  kField = 0x04,
  kMethodPtr = 0x05,
  kMethodDef = 0x06,
  kMemberRef = 0x0a,
  kNestedClass = 0x29,
  kGenericParam = 0x2a,
  kMethodSpec = 0x2b,
};

// The columns of each table up to the last that we read. A digit is a width in bytes; s, g and b
// point into the heaps of strings, GUIDs and blobs; any other letter is in kReferences.
constexpr std::array<std::string_view, kMethodSpec + 1> kSchemas = {
    "2sggg",     "rss", "4sstFM", "F",         "2sb",  "M",    "422sbP", "P",      // 0x00
    "22s",       "Tt",  "psb",    "2cb",       "ayb",  "fb",   "2db",    "24T",    // 0x08
    "4F",        "b",   "TE",     "E",         "2st",  "TR",   "R",      "2sb",    // 0x10
    "2Me",       "Tmm", "s",      "b",         "2wsO", "4F",   "44",     "4",      // 0x18
    "422224bss", "4",   "444",    "22224bssb", "4A",   "444A", "4sb",    "44ssi",  // 0x20
    "44si",      "TT",  "22os",   "mb"};

template <int... kTables>
constexpr uint64_t kSet = ((uint64_t{1} << kTables) | ...);

// A row of one of `tables`, above `tag_bits` that say which.
struct Reference {
  char kind;
  int tag_bits;
  uint64_t tables;
};

constexpr std::array<Reference, 21> kReferences = {{
    {'T', 0, kSet<0x02>},
    {'F', 0, kSet<0x04>},
    {'M', 0, kSet<0x06>},
    {'P', 0, kSet<0x08>},
    {'E', 0, kSet<0x14>},
    {'R', 0, kSet<0x17>},
    {'O', 0, kSet<0x1a>},
    {'A', 0, kSet<0x23>},
    {'t', 2, kSet<0x01, 0x02, 0x1b>},              // TypeDefOrRef
    {'c', 2, kSet<0x04, 0x08, 0x17>},              // HasConstant
    {'f', 1, kSet<0x04, 0x08>},                    // HasFieldMarshal
    {'d', 2, kSet<0x02, 0x06, 0x20>},              // HasDeclSecurity
    {'p', 3, kSet<0x01, 0x02, 0x06, 0x1a, 0x1b>},  // MemberRefParent
    {'e', 1, kSet<0x14, 0x17>},                    // HasSemantics
    {'m', 1, kSet<0x06, 0x0a>},                    // MethodDefOrRef
    {'w', 1, kSet<0x04, 0x06>},                    // MemberForwarded
    {'i', 2, kSet<0x23, 0x26, 0x27>},              // Implementation
    {'y', 3, kSet<0x06, 0x0a>},                    // CustomAttributeType
    {'r', 2, kSet<0x00, 0x01, 0x1a, 0x23>},        // ResolutionScope
    {'o', 1, kSet<0x02, 0x06>},                    // TypeOrMethodDef
    {'a', 5,                                       // HasCustomAttribute
     kSet<0x00, 0x01, 0x02, 0x04, 0x06, 0x08, 0x09, 0x0a, 0x0e, 0x11, 0x14, 0x17, 0x1a, 0x1b, 0x20,
          0x23, 0x26, 0x27, 0x28, 0x2a, 0x2b, 0x2c>},
}};

constexpr int kRowBits = 24;
constexpr uint32_t RowOf(Token token) { return token & ((1 << kRowBits) - 1); }
constexpr uint32_t TableOf(Token token) { return token >> kRowBits; }
constexpr Token TypeToken(uint32_t row) { return (kTypeDef << kRowBits) | row; }
constexpr uint32_t AsOwner(Token token) {
  return 2 * RowOf(token) + (TableOf(token) == kMethodDef ? 1 : 0);
}

struct StreamHeader {
  uint32_t offset;
  uint32_t size;
  std::array<char, 32> name;  // As long as it needs to be, in steps of four.
};

struct TableHeader {
  std::array<uint8_t, 6> version;
  uint8_t wide_heaps;
  uint8_t reserved;
  uint64_t present;
  uint64_t sorted;
};

}  // namespace

std::optional<uintptr_t> AddressInImage(const unwind::Memory& memory, uintptr_t base, bool flat,
                                        uint32_t offset) {
  const auto file = unwind::PeFile::At(memory, base);
  if (!file || offset == 0) return std::nullopt;
  return base + (flat ? file->FileOffsetOf(offset) : offset);
}

std::optional<uintptr_t> FindMetadata(const unwind::Memory& memory, uintptr_t base, bool flat) {
  constexpr size_t kMetadataField = 8;
  const auto file = unwind::PeFile::At(memory, base);
  if (!file) return std::nullopt;
  const auto header =
      AddressInImage(memory, base, flat, file->DirectoryAt(unwind::PeFile::kCliHeader).address);
  if (!header) return std::nullopt;
  return AddressInImage(memory, base, flat,
                        memory.Load<uint32_t>(*header + kMetadataField).value_or(0));
}

std::optional<MetadataTables> MetadataTables::At(const unwind::Memory& memory, uintptr_t metadata) {
  constexpr uint32_t kMagic = 0x424a5342;  // "BSJB"
  constexpr size_t kVersionSizeField = 12;
  if (memory.Load<uint32_t>(metadata) != kMagic) return std::nullopt;
  uintptr_t at = metadata + kVersionSizeField;
  at += sizeof(uint32_t) + memory.Load<uint32_t>(at).value_or(0) + sizeof(uint16_t);
  int streams = memory.Load<uint16_t>(at).value_or(0);
  at += sizeof(uint16_t);

  MetadataTables tables(memory);
  bool found = false;
  for (; streams > 0; --streams) {
    const auto stream = memory.Load<StreamHeader>(at);
    if (!stream) return std::nullopt;
    const std::string_view name(stream->name.data(),
                                strnlen(stream->name.data(), stream->name.size()));
    if (name == "#Strings") tables.strings_ = metadata + stream->offset;
    if (name == "#GUID") tables.guids_ = metadata + stream->offset;
    if (name == "#Blob") tables.blobs_ = metadata + stream->offset;
    if (name == "#~") found = tables.ReadTableHeader(metadata + stream->offset);
    at += offsetof(StreamHeader, name) + (name.size() / 4 + 1) * 4;
  }
  if (!found || tables.strings_ == 0) return std::nullopt;
  return tables;
}

bool MetadataTables::ReadTableHeader(uintptr_t address) {
  constexpr uint8_t kExtraWord = 0x40;
  const auto header = memory_->Load<TableHeader>(address);
  if (!header) return false;
  wide_heaps_ = header->wide_heaps;
  address += sizeof(TableHeader);
  for (size_t table = 0; table < rows_.size(); ++table) {
    if (((header->present >> table) & 1) == 0) continue;
    rows_[table] = RowOf(memory_->Load<uint32_t>(address).value_or(0));
    address += sizeof(uint32_t);
  }
  if ((wide_heaps_ & kExtraWord) != 0) address += sizeof(uint32_t);
  for (size_t table = 0; table < kSchemas.size(); ++table) {
    for (const char kind : kSchemas[table]) {
      if (widths_[kind] == 0) widths_[kind] = WidthOf(kind);
      row_bytes_[table] += widths_[kind];
    }
    starts_[table] = address;
    address += uintptr_t{rows_[table]} * row_bytes_[table];
  }
  return rows_[kMethodPtr] == 0;
}

uint8_t MetadataTables::WidthOf(char kind) const {
  if (kind == '2' || kind == '4') return static_cast<uint8_t>(kind - '0');
  const size_t heap = std::string_view("sgb").find(kind);
  if (heap != std::string_view::npos) return ((wide_heaps_ >> heap) & 1) != 0 ? 4 : 2;
  const Reference& reference = *std::ranges::find(kReferences, kind, &Reference::kind);
  for (size_t table = 0; table < rows_.size(); ++table) {
    const bool reachable = ((reference.tables >> table) & 1) != 0;
    if (reachable && rows_[table] > (0xffffU >> reference.tag_bits)) return 4;
  }
  return 2;
}

uint32_t MetadataTables::Cell(Column column, uint32_t row) const {
  const std::string_view schema = kSchemas[column.table];
  uintptr_t address = starts_[column.table] + uintptr_t{row - 1} * row_bytes_[column.table];
  for (size_t i = 0; i < column.index; ++i) address += widths_[schema[i]];
  uint32_t value = 0;
  return memory_->Read(address, &value, widths_[schema[column.index]]) ? value : 0;
}

uint32_t MetadataTables::CountBelow(Column column, uint32_t value) const {
  uint32_t low = 0;
  for (uint32_t high = rows_[column.table]; low < high;) {
    const uint32_t middle = (low + high) / 2;
    if (Cell(column, middle + 1) < value) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

void MetadataTables::AppendString(uint32_t offset, Name& out) const {
  for (uintptr_t at = strings_ + offset; out.size() < wire::kMaxNameBytes; ++at) {
    const char letter = memory_->Load<char>(at).value_or(0);
    if (letter == 0) return;
    out.Append(letter);
  }
}

std::optional<Mvid> MetadataTables::ReadMvid() const {
  constexpr Column kMvid{kModule, 2};
  const uint32_t number = rows_[kModule] == 0 ? 0 : Cell(kMvid, 1);
  if (guids_ == 0 || number == 0) return std::nullopt;
  return memory_->Load<Mvid>(guids_ + (number - 1) * sizeof(Mvid));
}

bool MetadataTables::Has(Token definition) const {
  const uint32_t table = TableOf(definition);
  return (table == kTypeDef || table == kField || table == kMethodDef) &&
         RowOf(definition) - 1 < rows_[table];
}

std::optional<Token> MetadataTables::AppendMethodName(Token method, Name& out) const {
  constexpr Column kName{kMethodDef, 3};
  constexpr Column kFirstMethod{kTypeDef, 5};
  const uint32_t type = CountBelow(kFirstMethod, RowOf(method) + 1);
  if (type == 0) return std::nullopt;
  AppendString(Cell(kName, RowOf(method)), out);
  return TypeToken(type);
}

uint32_t MetadataTables::BodyOffset(Token method) const {
  return Cell({kMethodDef, 0}, RowOf(method));
}

void MetadataTables::AppendCalleeName(Token operand, Name& out) const {
  uint32_t table = TableOf(operand);
  uint32_t row = RowOf(operand);
  if (table == kMethodSpec && row - 1 < rows_[table]) {
    const uint32_t generic = Cell({kMethodSpec, 0}, row);
    table = generic % 2 == 0 ? kMethodDef : kMemberRef;
    row = generic / 2;
  }
  if ((table != kMethodDef && table != kMemberRef) || row - 1 >= rows_[table]) return;
  AppendString(Cell(table == kMethodDef ? Column{kMethodDef, 3} : Column{kMemberRef, 1}, row), out);
}

void MetadataTables::AppendTypeName(Token type, Name& out) const {
  constexpr Column kName{kTypeDef, 1};
  constexpr Column kNamespace{kTypeDef, 2};
  const size_t start = out.size();
  AppendString(Cell(kNamespace, RowOf(type)), out);
  if (out.size() > start) out.Append('.');
  AppendString(Cell(kName, RowOf(type)), out);
}

std::optional<Token> MetadataTables::EnclosingType(Token type) const {
  constexpr Column kInner{kNestedClass, 0};
  constexpr Column kOuter{kNestedClass, 1};
  const uint32_t row = CountBelow(kInner, RowOf(type)) + 1;
  if (row > rows_[kNestedClass] || Cell(kInner, row) != RowOf(type)) return std::nullopt;
  return TypeToken(RowOf(Cell(kOuter, row)));
}

size_t MetadataTables::CountTypeParameters(Token owner) const {
  constexpr Column kOwner{kGenericParam, 2};
  const uint32_t first = CountBelow(kOwner, AsOwner(owner));
  uint32_t end = first;
  while (end < rows_[kGenericParam] && Cell(kOwner, end + 1) == AsOwner(owner)) ++end;
  return end - first;
}

void MetadataTables::AppendTypeParameter(Token owner, size_t index, Name& out) const {
  constexpr Column kOwner{kGenericParam, 2};
  constexpr Column kName{kGenericParam, 3};
  const auto row = static_cast<uint32_t>(CountBelow(kOwner, AsOwner(owner)) + index + 1);
  if (row <= rows_[kGenericParam] && Cell(kOwner, row) == AsOwner(owner)) {
    AppendString(Cell(kName, row), out);
  }
}

void MetadataTables::AppendFieldName(Token field, Name& out) const {
  AppendString(Cell({kField, 1}, RowOf(field)), out);
}

uintptr_t MetadataTables::FieldType(Token field) const {
  return BlobAt(Cell({kField, 2}, RowOf(field))) + 1;
}

uintptr_t MetadataTables::BlobAt(uint32_t offset) const {
  uintptr_t blob = blobs_ + offset;
  TakeNumber(blob);  // Its length.
  return blob;
}

uint32_t MetadataTables::BlobSize(uint32_t offset) const {
  uintptr_t blob = blobs_ + offset;
  return TakeNumber(blob);
}

uint32_t MetadataTables::TakeNumber(uintptr_t& signature) const {
  const auto take = [&] { return uint32_t{memory_->Load<uint8_t>(signature++).value_or(0)}; };
  uint32_t number = take();
  if (number < 0x80) return number;
  const int more = number < 0xc0 ? 1 : 3;
  number &= 0x3f;
  for (int i = 0; i < more; ++i) number = (number << 8) | take();
  return number;
}

Token MetadataTables::TakeType(uintptr_t& signature) const {
  const uint32_t coded = TakeNumber(signature);
  if (coded % 4 > 1) return 0;
  return ((coded % 4 == 0 ? kTypeDef : kTypeRef) << kRowBits) | RowOf(coded / 4);
}

void MetadataTables::AppendNestedName(Token type, Name& out) const {
  constexpr int kMaxNesting = 16;
  constexpr uint32_t kScopeIsType = 3;
  const uint32_t table = TableOf(type);
  if (table != kTypeDef && table != kTypeRef) return;
  uint32_t row = RowOf(type);
  for (int level = 0; level < kMaxNesting && row - 1 < rows_[table]; ++level) {
    if (level > 0) out.Append(" in ");
    const size_t start = out.size();
    AppendString(Cell({static_cast<uint8_t>(table), 2}, row), out);
    if (out.size() > start) out.Append('.');
    AppendString(Cell({static_cast<uint8_t>(table), 1}, row), out);
    if (table == kTypeDef) {
      row = RowOf(EnclosingType(TypeToken(row)).value_or(0));
    } else {
      const uint32_t scope = Cell({kTypeRef, 0}, row);
      row = scope % 4 == kScopeIsType ? scope / 4 : 0;
    }
  }
}

}  // namespace hotwick::agent::coreclr
