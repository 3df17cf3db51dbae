#include "agent/coreclr/probes/struct_finder.h"

#include <algorithm>

#include "agent/coreclr/probes/definitions.h"
#include "agent/coreclr/probes/shape.h"
#include "base/hash.h"

namespace hotwick::agent::coreclr {
namespace {

constexpr int kMaxDepth = 8;
constexpr std::string_view kShared = "System.__Canon";

// Empty for what is not spelled by one byte.
std::string_view NameOf(uint32_t element) {
  static constexpr std::array<std::string_view, 0x1d> kNames = {
      "",       "",        "Boolean", "Char",   "SByte",  "Byte",   "Int16",  "UInt16",
      "Int32",  "UInt32",  "Int64",   "UInt64", "Single", "Double", "String", "",
      "",       "",        "",        "",       "",       "",       "",       "",
      "IntPtr", "UIntPtr", "",        "",       "Object"};
  return element < kNames.size() ? kNames[element] : "";
}

}  // namespace

Instantiation Instantiation::Of(ComObject* info, ClassId type) {
  Instantiation found;
  if (!info::kGetClassIdInfo2(info, type, &found.definition.module, &found.definition.token,
                              nullptr, kMaxArguments, &found.count, found.arguments.data()) ||
      found.count > kMaxArguments) {
    return {};
  }
  return found;
}

struct StructFinder::Scope {
  Instantiation owner;
  ModuleId home;  // Where the owner lives.
  const MetadataTables& tables;
};

void StructFinder::Forget() {
  candidates_.Clear();
  searched_.Clear();
}

bool StructFinder::IsStruct(ClassId type) const {
  const auto header = layouts_.HeaderOf(type);
  return header && header->is_struct();
}

ClassId StructFinder::Find(TypeDefinition type) {
  if (type.token == 0) return 0;
  return definitions_.FindDefinition(catalog_.core(), type.module, RowIn(type.token));
}

ClassId StructFinder::FindInCore(std::string_view name) {
  if (const ClassId* known = core_types_.Find(base::HashText(name))) return *known;
  const ClassId type = Find({catalog_.core(), catalog_.FindCoreType(name)});
  if (type != 0) core_types_.Put(base::HashText(name), type);
  return type;
}

ClassId StructFinder::TypeOfField(ClassId owner, Token field) {
  const auto header = layouts_.HeaderOf(owner);
  const auto instantiation = Instantiation::Of(catalog_.info(), owner);
  const auto tables = catalog_.TablesOf(instantiation.definition.module);
  if (!header || !tables || !tables->Has(field)) return 0;
  uintptr_t signature = tables->FieldType(field);
  const ClassId type = Take({instantiation, layouts_.OwnerOf(*header), *tables}, signature, 0);
  return IsStruct(type) ? type : 0;
}

// NOLINTBEGIN(misc-no-recursion): type arguments nest, to kMaxDepth.
// A reference type that is not found is as good as any other, so the shared form stands for it.
ClassId StructFinder::Take(const Scope& scope, uintptr_t& signature, int depth) {
  if (depth > kMaxDepth) return 0;
  const MetadataTables& tables = scope.tables;
  const uint32_t code = tables.TakeNumber(signature);
  switch (static_cast<Element>(code)) {
    case Element::kRequiredModifier:
    case Element::kOptionalModifier:
      tables.TakeNumber(signature);
      return Take(scope, signature, depth + 1);
    case Element::kValueType:
      return Find(catalog_.Resolve(scope.owner.definition.module, tables.TakeType(signature)));
    case Element::kClass: {
      const ClassId type =
          Find(catalog_.Resolve(scope.owner.definition.module, tables.TakeType(signature)));
      return type != 0 ? type : FindInCore(kShared);
    }
    case Element::kVector:
      return Take(scope, signature, depth + 1) == 0 ? 0 : FindInCore(kShared);
    case Element::kTypeParameter: {
      const uint32_t index = tables.TakeNumber(signature);
      return index < scope.owner.count ? scope.owner.arguments[index] : 0;
    }
    case Element::kGeneric:
      return TakeInstantiation(scope, signature, depth);
    default:
      base::Text<16> name;
      return NameOf(code).empty() ? 0
                                  : FindInCore(name.Append("System.").Append(NameOf(code)).view());
  }
}

ClassId StructFinder::TakeInstantiation(const Scope& scope, uintptr_t& signature, int depth) {
  const bool is_class = static_cast<Element>(scope.tables.TakeNumber(signature)) == Element::kClass;
  const Token open = scope.tables.TakeType(signature);
  Instantiation wanted{.count = scope.tables.TakeNumber(signature)};
  if (wanted.count > Instantiation::kMaxArguments) return 0;
  for (uint32_t i = 0; i < wanted.count; ++i) {
    wanted.arguments[i] = Take(scope, signature, depth + 1);
    if (wanted.arguments[i] == 0) return 0;
  }
  if (is_class) return FindInCore(kShared);
  wanted.definition = catalog_.Resolve(scope.owner.definition.module, open);
  if (wanted.definition.token == 0) return 0;

  // It lives with its definition or with one of its arguments.
  ClassId found = Search(wanted, wanted.definition.module);
  for (uint32_t i = 0; i < wanted.count && found == 0; ++i) {
    const auto header = layouts_.HeaderOf(wanted.arguments[i]);
    if (header) found = Search(wanted, layouts_.OwnerOf(*header));
  }
  return found != 0 ? found : Search(wanted, scope.home);
}

ClassId StructFinder::Search(const Instantiation& wanted, ModuleId module) {
  if (searched_.Find(module) == nullptr && searched_.Put(module, true) != nullptr) {
    LoadedTypes loaded(layouts_);
    loaded.AddInstantiationsOf(module);
    for (const ClassId type : loaded.types()) {
      const auto header = layouts_.memory().Load<TypeHeader>(type);
      if (header && header->is_struct()) (void)candidates_.Push({type, layouts_.RowOf(*header)});
    }
  }
  ClassId shared = 0;
  for (const Candidate& candidate : candidates_) {
    if (candidate.row != RowIn(wanted.definition.token)) continue;
    const Fit fit = FitOf(wanted, candidate.type, 0);
    if (fit == Fit::kExact) return candidate.type;
    if (fit == Fit::kShared) shared = candidate.type;
  }
  return shared;
}

StructFinder::Fit StructFinder::FitOf(const Instantiation& wanted, ClassId type, int depth) {
  const auto own = Instantiation::Of(catalog_.info(), type);
  if (own.definition.token == 0 || own.definition != wanted.definition ||
      own.count != wanted.count) {
    return Fit::kNone;
  }
  Fit fit = Fit::kExact;
  for (uint32_t i = 0; i < own.count && fit != Fit::kNone; ++i) {
    fit = std::min(fit, FitOf(wanted.arguments[i], own.arguments[i], depth + 1));
  }
  return fit;
}

StructFinder::Fit StructFinder::FitOf(ClassId wanted, ClassId type, int depth) {
  if (wanted == type) return Fit::kExact;
  if (!IsStruct(wanted)) return type == FindInCore(kShared) ? Fit::kShared : Fit::kNone;
  if (depth > kMaxDepth || !IsStruct(type)) return Fit::kNone;
  return FitOf(Instantiation::Of(catalog_.info(), wanted), type, depth);
}
// NOLINTEND(misc-no-recursion)

}  // namespace hotwick::agent::coreclr
