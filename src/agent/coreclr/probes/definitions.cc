#include "agent/coreclr/probes/definitions.h"

#include <algorithm>

namespace hotwick::agent::coreclr {
namespace {

using Column = MetadataTables::Column;

// ECMA-335, partition II, 22.
enum Table : uint8_t {
  kTypeRef = 0x01,
  kTypeDef = 0x02,
  kField = 0x04,
  kMethodDef = 0x06,
  kParam = 0x08,
  kMemberRef = 0x0a,
  kConstant = 0x0b,
  kCustomAttribute = 0x0c,
  kTypeSpec = 0x1b,
  kAssembly = 0x20,
  kAssemblyRef = 0x23,
  kExportedType = 0x27,
};

constexpr Column kReferredAssemblyName{kAssemblyRef, 6};
constexpr std::string_view kNestedIn = " in ";

constexpr Token TokenOf(uint8_t table, uint32_t row) { return Token{table} << 24 | row; }

// A type's name without its namespace and the types around it, unless it has dots of its own.
std::string_view LastWordOf(std::string_view name) {
  name = base::Head(name, name.find(kNestedIn));
  return base::Tail(name, name.rfind('.') + 1);
}

}  // namespace

bool Definitions::HasText(Column column, uint32_t row, std::string_view text) const {
  Name own;
  tables_.AppendString(tables_.Cell(column, row), own);
  return LastWordOf(own.view()) == text;
}

void Definitions::AppendAssemblyName(Name& out) const {
  if (tables_.Rows(kAssembly) != 0) tables_.AppendString(tables_.Cell({kAssembly, 7}, 1), out);
}

TokenRange Definitions::Types() const {
  return {TokenOf(kTypeDef, 1), TokenOf(kTypeDef, 1) + tables_.Rows(kTypeDef)};
}

// A list ends where that of the next row begins.
TokenRange Definitions::ListOf(Column column, uint32_t row, uint8_t table) const {
  const uint32_t limit = tables_.Rows(table) + 1;
  const uint32_t first = std::clamp(tables_.Cell(column, row), 1U, limit);
  const uint32_t next = row < tables_.Rows(column.table) ? tables_.Cell(column, row + 1) : limit;
  return {TokenOf(table, 0) + first, TokenOf(table, 0) + std::clamp(next, first, limit)};
}

TokenRange Definitions::MethodsOf(Token type) const {
  return ListOf({kTypeDef, 5}, RowIn(type), kMethodDef);
}

TokenRange Definitions::FieldsOf(Token type) const {
  return ListOf({kTypeDef, 4}, RowIn(type), kField);
}

Token Definitions::BaseOf(Token type) const {
  const uint32_t coded = tables_.Cell({kTypeDef, 3}, RowIn(type));
  if (coded / 4 == 0) return 0;
  if (coded % 4 < 2) return TokenOf(coded % 4 == 0 ? kTypeDef : kTypeRef, coded / 4);
  // Two bytes say that it is an instantiation, and of a class.
  uintptr_t signature = tables_.BlobAt(tables_.Cell({kTypeSpec, 0}, coded / 4)) + 2;
  return tables_.TakeType(signature);
}

Token Definitions::FindType(std::string_view name) const {
  const std::string_view word = LastWordOf(name);
  for (const Token type : Types()) {
    if (!HasText({kTypeDef, 1}, RowIn(type), word)) continue;
    Name whole;
    tables_.AppendNestedName(type, whole);
    if (whole.view() == name) return type;
  }
  return 0;
}

void Definitions::AppendNewHome(std::string_view name, Name& out) const {
  constexpr uint32_t kInAssembly = 1;
  // A nested type moves with the outermost.
  const size_t mark = name.rfind(kNestedIn);
  if (mark != std::string_view::npos) name = base::Tail(name, mark + kNestedIn.size());
  const std::string_view space = base::Head(name, name.rfind('.') + 1);
  for (uint32_t row = 1; row <= tables_.Rows(kExportedType); ++row) {
    if (!HasText({kExportedType, 2}, row, LastWordOf(name))) continue;
    Name own;
    tables_.AppendString(tables_.Cell({kExportedType, 3}, row), own);
    if (!own.empty()) own.Append('.');
    const uint32_t home = tables_.Cell({kExportedType, 4}, row);
    if (own.view() != space || home % 4 != kInAssembly) continue;
    return tables_.AppendString(tables_.Cell(kReferredAssemblyName, home / 4), out);
  }
}

void Definitions::AppendHome(Token reference, Name& out) const {
  constexpr int kMaxNesting = 16;
  constexpr uint32_t kInAssembly = 2;
  constexpr uint32_t kInType = 3;
  uint32_t scope = tables_.Cell({kTypeRef, 0}, RowIn(reference));
  for (int level = 0; level < kMaxNesting && scope % 4 == kInType; ++level) {
    scope = tables_.Cell({kTypeRef, 0}, scope / 4);
  }
  if (scope % 4 == kInAssembly) {
    tables_.AppendString(tables_.Cell(kReferredAssemblyName, scope / 4), out);
  }
}

void Definitions::AppendMethodName(Token method, Name& out) const {
  tables_.AppendString(tables_.Cell({kMethodDef, 3}, RowIn(method)), out);
}

std::string_view Definitions::WhyWithoutBody(Token method) const {
  constexpr uint32_t kCodeKind = 0x3;
  constexpr uint32_t kInternalCall = 0x1000;
  constexpr uint32_t kAbstract = 0x400;
  constexpr uint32_t kPinvoke = 0x2000;
  const uint32_t implementation = tables_.Cell({kMethodDef, 1}, RowIn(method));
  const uint32_t flags = tables_.Cell({kMethodDef, 2}, RowIn(method));
  if ((flags & kAbstract) != 0) return "it is abstract; name the methods that implement it";
  if ((flags & kPinvoke) == 0 && (implementation & (kCodeKind | kInternalCall)) != 0) {
    return "the runtime implements it, so it has no IL to rewrite";
  }
  return tables_.BodyOffset(method) == 0 ? "it is extern, so it has no IL to rewrite" : "";
}

size_t Definitions::CountParameters(Token method) const {
  constexpr uint32_t kGeneric = 0x10;
  uintptr_t signature = tables_.BlobAt(tables_.Cell({kMethodDef, 4}, RowIn(method)));
  if ((tables_.TakeNumber(signature) & kGeneric) != 0) tables_.TakeNumber(signature);
  return tables_.TakeNumber(signature);
}

void Definitions::AppendParameterName(Token method, size_t index, Name& out) const {
  for (const Token parameter : ListOf({kMethodDef, 5}, RowIn(method), kParam)) {
    // Number 0 is the result.
    if (tables_.Cell({kParam, 1}, RowIn(parameter)) != index + 1) continue;
    return tables_.AppendString(tables_.Cell({kParam, 2}, RowIn(parameter)), out);
  }
}

Token Definitions::TypeOfAttribute(uint32_t row) const {
  constexpr uint32_t kByDefinition = 2;
  constexpr uint32_t kOfReference = 1;
  const uint32_t constructor = tables_.Cell({kCustomAttribute, 1}, row);
  if (Name unused; constructor % 8 == kByDefinition) {
    return tables_.AppendMethodName(TokenOf(kMethodDef, constructor / 8), unused).value_or(0);
  }
  const uint32_t parent = tables_.Cell({kMemberRef, 0}, constructor / 8);
  return parent % 8 == kOfReference ? TokenOf(kTypeRef, parent / 8) : 0;
}

bool Definitions::HasAttribute(Token owner, std::string_view name) const {
  constexpr Column kOwner{kCustomAttribute, 0};
  const uint32_t coded = RowIn(owner) << 5 | (IsTypeDefinition(owner) ? 3 : 0);
  for (uint32_t row = tables_.CountBelow(kOwner, coded) + 1;
       row <= tables_.Rows(kCustomAttribute) && tables_.Cell(kOwner, row) == coded; ++row) {
    Name type;
    tables_.AppendNestedName(TypeOfAttribute(row), type);
    if (type.view() == name) return true;
  }
  return false;
}

bool Definitions::IsConstant(Token field) const {
  constexpr uint32_t kLiteral = 0x40;
  return (tables_.Cell({kField, 0}, RowIn(field)) & kLiteral) != 0;
}

std::optional<uint64_t> Definitions::ConstantOf(Token field, size_t bytes) const {
  constexpr Column kOwner{kConstant, 1};
  const uint32_t coded = RowIn(field) << 2;
  const uint32_t row = tables_.CountBelow(kOwner, coded) + 1;
  uint64_t value = 0;
  if (row > tables_.Rows(kConstant) || tables_.Cell(kOwner, row) != coded ||
      !tables_.memory().Read(tables_.BlobAt(tables_.Cell({kConstant, 2}, row)), &value,
                             std::min(bytes, sizeof(value)))) {
    return std::nullopt;
  }
  return value;
}

}  // namespace hotwick::agent::coreclr
