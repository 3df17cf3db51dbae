#include "agent/coreclr/heap_walk_names.h"

#include <array>

#include "agent/core/shortfalls.h"
#include "agent/coreclr/module_metadata.h"
#include "base/hash.h"

namespace hotwick::agent::coreclr {
namespace {

constexpr uint32_t kMaxArguments = 32;
constexpr int kMaxDepth = 8;
constexpr uint64_t kUnknownKey = 0;
constexpr uint64_t kReferenceKey = 1;

// ECMA-335, partition II, 23.1.16.
enum Element : uint8_t {
  kString = 0x0e,
  kStruct = 0x11,
  kClass = 0x12,
  kTypeParameter = 0x13,
  kInstantiation = 0x15,
  kObject = 0x1c,
  kVector = 0x1d,
};

uint64_t KeyOfPrimitive(uint32_t element) {
  static constexpr std::array<std::string_view, 0x1a> kNames = {
      "",       "",      "Boolean", "Char",   "SByte",  "Byte", "Int16",  "UInt16", "Int32",
      "UInt32", "Int64", "UInt64",  "Single", "Double", "",     "",       "",       "",
      "",       "",      "",        "",       "",       "",     "IntPtr", "UIntPtr"};
  if (element >= kNames.size() || kNames[element].empty()) return kUnknownKey;
  Name name;
  return base::HashText(name.Append("System.").Append(kNames[element]).view());
}

uint64_t KeyOfName(const MetadataTables& tables, Token type) {
  Name name;
  tables.AppendNestedName(type, name);
  return name.empty() ? kUnknownKey : base::HashText(name.view());
}

uint64_t WithArgument(uint64_t key, uint64_t argument) {
  return key == kUnknownKey || argument == kUnknownKey ? kUnknownKey : base::Hash(argument, key);
}

}  // namespace

struct WalkNames::Definition {
  ModuleId module = 0;
  Token token = 0;
  uint32_t count = 0;
  std::array<ClassId, kMaxArguments> arguments{};

  ClassId Argument(uint32_t index) const {
    return index < std::min(count, kMaxArguments) ? arguments[index] : 0;
  }
};

bool WalkNames::Describe(ClassId type, Definition& definition) {
  return info::kGetClassIdInfo2(info_, type, &definition.module, &definition.token, nullptr,
                                kMaxArguments, &definition.count, definition.arguments.data());
}

void WalkNames::AppendType(ClassId type, Name& out) {
  MethodName name;
  namer_.DescribeType(info_, type, name);
  out.Append(name.text.empty() ? "[unknown]" : name.text.view());
}

void WalkNames::AppendMethod(FunctionId method, Name& out) {
  MethodName name;
  namer_.Describe(info_, method, name);
  out.Append(name.text.empty() ? "[unknown]" : name.text.view());
}

void WalkNames::AppendOwnName(ClassId type, Token field, Name& out) {
  Definition owner;
  if (!Describe(type, owner)) return;
  ModuleMetadata(info_, owner.module, namer_.TablesOf(info_, owner.module))
      .AppendFieldName(field, out);
}

void WalkNames::AppendField(ClassId type, Token field, Name& out) {
  Name own;
  AppendOwnName(type, field, own);
  Name owner;
  AppendType(type, owner);
  AppendWithPlainClosure(owner.view(), out);
  AppendSourceFieldName(own.view(), out.Append('.'));
}

void WalkNames::AppendFieldAt(ClassId type, uint32_t offset, Name& out) {
  auto place = FieldAround(type, offset);
  if (place) AppendField(place->owner, place->field.token, out);
  for (int depth = 0; place && place->field.is_struct && depth < kMaxDepth; ++depth) {
    const ClassId inner = StructOf(*place);
    const auto header = layouts_.HeaderOf(inner);
    if (!header) return;
    // An inline array repeats its one field.
    offset = (offset - place->field.offset) % std::max(header->field_bytes(), 1U);
    place = FieldAround(inner, offset);
    if (!place) return;
    Name own;
    AppendOwnName(inner, place->field.token, own);
    AppendSourceFieldName(own.view(), out.Append('.'));
  }
}

std::optional<WalkNames::Place> WalkNames::FieldAround(ClassId type, uint32_t offset) const {
  std::optional<Place> best;
  // A base class's fields come before those of its heirs.
  for (auto header = layouts_.HeaderOf(type); header && !best; header = layouts_.HeaderOf(type)) {
    layouts_.ForEachField(*header, [&](const Field& field) {
      const bool fits = !field.is_static && (field.is_reference || field.is_struct);
      if (fits && field.offset <= offset && (!best || field.offset > best->field.offset)) {
        best = Place{type, field};
      }
    });
    type = header->parent;
  }
  return best;
}

void WalkNames::LearnStructs(std::span<const ClassId> types) {
  for (const ClassId type : types) {
    const auto header = layouts_.HeaderOf(type);
    if (header && header->is_struct() && header->has_references() &&
        !layouts_.IsCollectible(*header)) {
      structs_.Put(KeyOf(type, 0), type);
    }
  }
  if (structs_.full()) ReportShortfall(Shortfall::kHeapPaths);
}

ClassId WalkNames::StructOf(const Place& place) {
  Definition owner;
  if (!Describe(place.owner, owner)) return 0;
  const auto tables = namer_.TablesOf(info_, owner.module);
  if (!tables || !tables->Has(place.field.token)) return 0;
  uintptr_t signature = tables->FieldType(place.field.token);
  if (uintptr_t at = signature; tables->TakeNumber(at) == kTypeParameter) {
    return owner.Argument(tables->TakeNumber(at));
  }
  const ClassId* known = structs_.Find(TakeKey(owner, *tables, signature, 0));
  return known == nullptr ? 0 : *known;
}

// NOLINTBEGIN(misc-no-recursion): type arguments nest, to kMaxDepth.
uint64_t WalkNames::KeyOf(ClassId type, int depth) {
  const auto header = layouts_.HeaderOf(type);
  if (!header || depth > kMaxDepth) return kUnknownKey;
  if (!header->is_struct()) return kReferenceKey;
  Definition definition;
  const auto tables =
      Describe(type, definition) ? namer_.TablesOf(info_, definition.module) : std::nullopt;
  uint64_t key = tables ? KeyOfName(*tables, definition.token) : kUnknownKey;
  for (uint32_t i = 0; i < definition.count; ++i) {
    key = WithArgument(key, KeyOf(definition.Argument(i), depth + 1));
  }
  return key;
}

uint64_t WalkNames::TakeKey(const Definition& owner, const MetadataTables& tables,
                            uintptr_t& signature, int depth) {
  if (depth > kMaxDepth) return kUnknownKey;
  const auto take_next = [&] { return TakeKey(owner, tables, signature, depth + 1); };
  switch (const uint32_t element = tables.TakeNumber(signature)) {
    case kString:
    case kObject:
      return kReferenceKey;
    case kClass:
      tables.TakeType(signature);
      return kReferenceKey;
    case kVector:
      return take_next() == kUnknownKey ? kUnknownKey : kReferenceKey;
    case kStruct:
      return KeyOfName(tables, tables.TakeType(signature));
    case kTypeParameter:
      return KeyOf(owner.Argument(tables.TakeNumber(signature)), depth);
    case kInstantiation: {
      const uint64_t open = take_next();
      uint64_t key = open;
      for (uint32_t left = tables.TakeNumber(signature); left > 0 && key != kUnknownKey; --left) {
        key = WithArgument(key, take_next());
      }
      return open == kReferenceKey && key != kUnknownKey ? kReferenceKey : key;
    }
    default:
      return KeyOfPrimitive(element);
  }
}
// NOLINTEND(misc-no-recursion)

ClassId WalkNames::FindType(std::span<const ClassId> types, std::string_view name) {
  constexpr Token kTypeTable = 0x0200'0000;
  Definition first;
  const auto tables = !types.empty() && Describe(types[0], first)
                          ? namer_.TablesOf(info_, first.module)
                          : std::nullopt;
  for (const ClassId type : types) {
    const auto header = layouts_.HeaderOf(type);
    if (!tables || !header || header->is_generic() || header->is_array()) continue;
    Name own;
    tables->AppendNestedName(kTypeTable | layouts_.RowOf(*header), own);
    if (own.view() == name) return type;
  }
  return 0;
}

uint32_t WalkNames::FindField(ClassId type, std::string_view name) {
  uint32_t offset = 0;
  if (const auto header = layouts_.HeaderOf(type)) {
    layouts_.ForEachField(*header, [&](const Field& field) {
      Name own;
      AppendOwnName(type, field.token, own);
      if (!field.is_static && own.view() == name) offset = kWord + field.offset;
    });
  }
  return offset;
}

}  // namespace hotwick::agent::coreclr
