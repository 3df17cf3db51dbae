#include "agent/coreclr/probes/fields_prober.h"

#include <algorithm>

#include "agent/coreclr/probes/method_finder.h"
#include "agent/coreclr/probes/weave_metadata.h"
#include "agent/probe/probes.h"

namespace hotwick::agent::coreclr {
namespace {

namespace il = rewrite::il;
using Owner = il::WatchedField::Owner;

// A module can refer to a field before the one that defines it is loaded. So fields are known by
// name, and without type parameters, whose names a reference lacks. False for a type that the
// compiler made, such as a closure.
bool AppendTypeName(ModuleImage& image, Token type, Name& out, int depth = 0) {
  constexpr int kMaxNesting = 16;
  constexpr uint32_t kScopeIsType = 3;
  const std::string_view name = image.NameOf(type);
  if (name.empty() || name.starts_with('<') || depth == kMaxNesting) return false;
  std::optional<Token> outer;
  if (IsTypeDefinition(type)) {
    outer = image.tables().EnclosingType(type);
  } else if (const uint32_t scope = image.tables().Cell({0x01, 0}, RowIn(type));
             scope % 4 == kScopeIsType) {
    outer = il::TokenOf(il::Table::kTypeRef, scope / 4);
  }
  if (outer && !AppendTypeName(image, *outer, out, depth + 1)) return false;
  if (!outer) out.Append(image.NamespaceOf(type));
  if (!out.empty()) out.Append('.');
  AppendSourceName(name, out);
  return true;
}

// Calls visit(field, "TYPE.FIELD") for those that the module defines in a type that is `wanted`.
template <typename Visit>
void ForEachDefinition(ModuleImage& image, bool (*wanted)(std::string_view), Visit visit) {
  for (const Token type : image.definitions().Types()) {
    Name name;
    if (!AppendTypeName(image, type, name) || !wanted(name.view())) continue;
    const size_t start = name.Append('.').size();
    for (const Token field : image.definitions().FieldsOf(type)) {
      name.Truncate(start);
      AppendSourceFieldName(image.NameOf(field), name);
      visit(field, name.view());
    }
  }
}

// The same for those that it refers to. Fields of its own generic types are among them.
template <typename Visit>
void ForEachReference(ModuleImage& image, Visit visit) {
  const MetadataTables& tables = image.tables();
  constexpr auto kTable = static_cast<uint8_t>(il::Table::kMemberRef);
  for (uint32_t row = 1; row <= tables.Rows(kTable); ++row) {
    uintptr_t signature = tables.BlobAt(tables.Cell({kTable, 2}, row));
    if (tables.TakeNumber(signature) != il::kFieldSignature) continue;
    const Token field = il::TokenOf(il::Table::kMemberRef, row);
    Name name;
    if (!AppendTypeName(image, image.TypeOf(field), name)) continue;
    AppendSourceFieldName(image.NameOf(field), name.Append('.'));
    visit(field, name.view());
  }
}

class ModuleWatch {
 public:
  ModuleWatch(const ProbeTools& tools, const LoadedModule& module, ModuleImage& image)
      : tools_(tools), module_(module), image_(image) {}

  void Probe() {
    const auto consider = [&](Token field, std::string_view name) {
      if (probes::Matches(name)) AddField(field, name);
    };
    ForEachDefinition(image_, probes::MayMatchType, consider);
    ForEachReference(image_, consider);
    if (fields_.empty()) return;
    probes::Note(
        "Not seen are accesses by reflection, by Unsafe, through a reference or by code that was "
        "emitted at run time, nor copies of a whole struct.");
    for (const Token type : image_.definitions().Types()) {
      for (const Token method : image_.definitions().MethodsOf(type)) {
        if (probes::Live()) ProbeMethod({type, method});
      }
    }
  }

 private:
  void AddField(Token field, std::string_view name) {
    const bool is_defined_here = il::TableOf(field) == il::Table::kField;
    if (is_defined_here && image_.definitions().IsConstant(field)) {
      return probes::Refuse(name, "it is a constant, whose value is compiled into its users");
    }
    if (module_.is_collectible) {
      return probes::Refuse(name,
                            "a collectible assembly has or uses it, and .NET does not recompile "
                            "code that can be unloaded");
    }
    TypeDefinition type;
    const PointId point = AddPoint(field, name, type);
    if (point != 0 && !fields_.Push({field, point, OwnerOf(field, type)})) {
      probes::Refuse(name, "too many fields match");
    }
  }

  PointId AddPoint(Token field, std::string_view name, TypeDefinition& type) {
    const base::Mutex::Lock lock(catalog_.mutex());
    type = catalog_.Resolve(module_.id, image_.TypeOf(field));
    auto knows = [&](std::string_view other) { return MayHaveField(catalog_, type, other); };
    const auto ask = [](void* context, std::string_view other) {
      return (*static_cast<decltype(knows)*>(context))(other);
    };
    if (const auto unknown = probes::FindUnknownVariable(0, ask, &knows); !unknown.empty()) {
      Name why;
      probes::Refuse(
          name, why.Append("its class has no field called `").Append(unknown).Append('`').view());
      return 0;
    }
    return tools_.points.Add({.site = probes::AddSite(name), .type = type});
  }

  Owner OwnerOf(Token field, TypeDefinition type) {
    const auto of = [](bool is_struct) { return is_struct ? Owner::kStruct : Owner::kObject; };
    const Token parent = image_.ParentOf(field);
    if (IsTypeDefinition(parent)) return of(image_.IsValueType(parent));
    if (il::TableOf(parent) == il::Table::kTypeSpec) {
      return of(!il::Type::At(image_.SignatureOf(parent)).IsReference());
    }
    const auto home = type.token == 0 ? nullptr : ModuleImage::Open(catalog_, type.module);
    return home ? of(home->IsValueType(type.token)) : OwnerInSignatures(parent);
  }

  // A signature that has the type says what it is.
  Owner OwnerInSignatures(Token type) {
    Owner owner = Owner::kUnknown;
    const auto look = [&](il::Type one) {
      if (one.element() == il::Element::kByRef || one.element() == il::Element::kVector) {
        one = one.Target();
      }
      if (one.Definition() == type) owner = one.IsReference() ? Owner::kObject : Owner::kStruct;
    };
    const auto look_in = [&](const il::TypeList& list) {
      for (il::Reader types(list.bytes()); !types.rest().empty();) look(il::Type::Take(types));
    };
    for (const il::Table table : {il::Table::kStandAloneSig, il::Table::kField,
                                  il::Table::kMethodDef, il::Table::kMemberRef}) {
      const uint32_t rows = image_.tables().Rows(static_cast<uint8_t>(table));
      for (uint32_t row = 1; row <= rows && owner == Owner::kUnknown; ++row) {
        const il::Bytes signature = image_.SignatureOf(il::TokenOf(table, row));
        if (il::Reader(signature).Peek() == il::kFieldSignature) {
          look(il::FieldTypeIn(signature));
        } else if (il::Reader(signature).Peek() == il::kLocalsSignature) {
          look_in(il::TypeList::Counted(signature).value_or(il::TypeList{}));
        } else if (const auto method = il::MethodSignature::Read(signature)) {
          look(method->result);
          look_in(method->parameters);
        }
      }
    }
    image_.Forget();
    return owner;
  }

  void ProbeMethod(FoundMethod found) {
    const il::FieldProbe probe{fields_.view(), probes::Plan().reads != 0};
    const il::FieldUse use = il::FindFieldUse(image_.BodyOf(found.method), probe);
    if (use.accessed == nullptr && use.addressed == nullptr) return;
    image_.Forget();
    MethodName name;
    std::string_view why;
    {
      const base::Mutex::Lock lock(catalog_.mutex());
      catalog_.namer().DescribeDefinition(catalog_.info(), module_.id, found.method, 0, {}, name);
      why = WhyNotRecompilable(catalog_, module_, found);
    }
    if (use.addressed != nullptr) NoteAddress(name.text.view(), use.addressed->token);
    if (use.accessed == nullptr) return;
    WovenMetadata metadata(catalog_, image_);
    il::WovenBody body;
    if (why.empty()) {
      why = metadata.Apply(
          il::WeaveFields(metadata.MethodOf(found.method, tools_.natives), probe, body));
    }
    if (why.empty() && !tools_.rejits.Add(module_.id, found.method, use.accessed->site, body)) {
      why = "too much code matches";
    }
    if (!why.empty()) probes::Refuse(name.text.view(), why);
  }

  void NoteAddress(std::string_view method, Token field) {
    constexpr int kMaxNotes = 8;
    if (++address_notes_ > kMaxNotes) {
      return probes::Note("More methods take a watched field's address.");
    }
    Name note;
    AppendSourceFieldName(image_.NameOf(field),
                          note.Append(method).Append(" takes the address of "));
    probes::Note(note.Append(", and what is done through that is not seen.").view());
  }

  const ProbeTools& tools_;
  Catalog& catalog_ = tools_.catalog;
  const LoadedModule& module_;
  ModuleImage& image_;
  base::Array<il::WatchedField> fields_{Points::kMaxPoints};
  int address_notes_ = 0;
};

class FieldProber final : public ModuleProber {
 public:
  explicit FieldProber(const ProbeTools& tools) : tools_(tools) {}

  void Probe(const LoadedModule& module) override {
    if (const auto image = ModuleImage::Open(tools_.catalog, module.id)) {
      ModuleWatch(tools_, module, *image).Probe();
    }
  }

  void OfferNearNames() override {
    base::Array<LoadedModule> modules(1 << 16);
    {
      const base::Mutex::Lock lock(tools_.catalog.mutex());
      if (!modules.Append(tools_.catalog.modules())) return;
    }
    for (const LoadedModule& module : modules) {
      const auto image = ModuleImage::Open(tools_.catalog, module.id);
      if (!image) continue;
      ForEachDefinition(*image, probes::IsNearType,
                        [](Token /*field*/, std::string_view name) { probes::OfferName(name); });
    }
  }

 private:
  const ProbeTools tools_;
};

}  // namespace

std::unique_ptr<ModuleProber> NewFieldProber(const ProbeTools& tools) {
  return std::unique_ptr<ModuleProber>(new FieldProber(tools));
}

}  // namespace hotwick::agent::coreclr
