#include "agent/coreclr/probes/shapes.h"

#include <algorithm>
#include <utility>

#include "agent/coreclr/heap_walk_statics.h"
#include "agent/coreclr/module_metadata.h"
#include "agent/coreclr/probes/definitions.h"
#include "agent/probe/probes.h"
#include "base/hash.h"

namespace hotwick::agent::coreclr {
namespace {

using Kind = Shape::Kind;

// Of bases, and of structs within structs.
constexpr int kMaxDepth = 24;
constexpr size_t kMaxConstants = 4096;

}  // namespace

const Shape* Shapes::Find(ClassId type) const {
  for (size_t index = base::Hash(type);; ++index) {
    const Shape* shape = table_[index % kTableSize].load(std::memory_order_acquire);
    if (shape == nullptr) return nullptr;
    if (shape->id != type) continue;
    return !shape->is_collectible || shape->unloads == catalog_.unloads() ? shape : nullptr;
  }
}

void Shapes::Publish(const Shape& shape) {
  for (size_t index = base::Hash(shape.id);; ++index) {
    auto& place = table_[index % kTableSize];
    const Shape* old = place.load();
    if (old != nullptr && old->id != shape.id) continue;
    count_ += old == nullptr ? 1 : 0;
    return place.store(&shape);
  }
}

// One that another replaces is wanted again at the next try.
void Shapes::Want(ClassId type) { wanted_[base::Hash(type) % wanted_.size()].store(type); }

void Shapes::ForgetWanted() {
  for (auto& type : wanted_) type.store(0);
}

void Shapes::LearnWanted() {
  memory_.Forget();
  finder_.Forget();
  for (auto& wanted : wanted_) {
    const ClassId type = wanted.exchange(0);
    if (type == 0 || Learn(type, 0) != nullptr || full_.exchange(true)) continue;
    probes::Note("The probe has met too many types, so values of further ones are not shown.");
  }
}

std::string_view Shapes::KeepName(ClassId type) {
  MethodName name;
  catalog_.namer().DescribeType(catalog_.info(), type, name);
  Name plain;
  AppendWithPlainClosure(name.text.empty() ? "[unknown]" : name.text.view(), plain);
  return arena_.Keep(plain.view());
}

void Shapes::AppendFieldName(ClassId owner, Token field, Name& out) {
  const ModuleId module = Instantiation::Of(catalog_.info(), owner).definition.module;
  if (module == 0) return;
  ModuleMetadata(catalog_.info(), module, catalog_.namer().TablesOf(catalog_.info(), module))
      .AppendFieldName(field, out);
}

std::string_view Shapes::KeepName(ClassId owner, Token field) {
  Name name;
  AppendFieldName(owner, field, name);
  return arena_.Keep(name.view());
}

Kind Shapes::KindOf(TypeDefinition definition) {
  static constexpr std::array<std::pair<std::string_view, Kind>, 6> kKnown = {
      {{"System.Nullable`1", Kind::kNullable},
       {"System.Span`1", Kind::kSpan},
       {"System.ReadOnlySpan`1", Kind::kSpan},
       {"System.Decimal", Kind::kDecimal},
       {"System.Guid", Kind::kGuid},
       {"System.DateTime", Kind::kDateTime}}};
  const auto tables = catalog_.TablesOf(definition.module);
  if (!tables || definition.module != catalog_.core()) return Kind::kStruct;
  Name name;
  tables->AppendNestedName(definition.token, name);
  for (const auto& [known, kind] : kKnown) {
    if (name.view() == known) return kind;
  }
  return KeywordFor(name.view()).empty() ? Kind::kStruct : Kind::kPrimitive;
}

// NOLINTBEGIN(misc-no-recursion): types nest, to kMaxDepth.
const Shape* Shapes::Learn(ClassId type, int depth) {
  if (const Shape* known = Find(type)) return known;
  if (depth > kMaxDepth || count_ + kMaxDepth >= kMaxShapes) return nullptr;
  const auto made = arena_.New<Shape>(1);
  if (made.empty()) return nullptr;
  Shape& shape = made[0];
  const auto header = layouts_.HeaderOf(type);
  shape = {.id = type,
           .is_collectible = !header || layouts_.IsCollectible(*header),
           .unloads = catalog_.unloads()};
  if (header) {
    shape.name = KeepName(type);
    if (header->parent != 0) shape.base = Learn(header->parent, depth + 1);
    if (header->is_array()) {
      LearnArray(shape, *header, depth);
    } else if (header->element_size() == sizeof(char16_t)) {
      shape.kind = Kind::kString;
    } else {
      shape.kind = Kind::kClass;
      LearnFields(shape, *header, depth);
      if (header->is_struct()) LearnStruct(shape, depth);
    }
  }
  if (arena_.ran_out() || count_ >= kMaxShapes) return nullptr;
  Publish(shape);
  return &shape;
}

Slot Shapes::SlotOf(ClassId type, int depth) {
  const auto header = layouts_.HeaderOf(type);
  if (!header) return {};
  if (!header->is_struct()) return {Element::kObject};
  return {.element = Element::kValueType, .shape = Learn(type, depth + 1)};
}

Slot Shapes::SlotOf(ClassId owner, const Field& field, int depth) {
  Slot slot{static_cast<Element>(field.element_type), field.offset};
  slot.name = KeepName(owner, field.token);
  if (field.is_reference) {
    slot.element = Element::kObject;
    return slot;
  }
  // A primitive's own field has its type.
  const ClassId type = finder_.TypeOfField(owner, field.token);
  const Shape* shape = type == 0 || type == owner ? nullptr : Learn(type, depth + 1);
  if (shape != nullptr && (field.is_struct || shape->kind == Kind::kEnum)) {
    slot.element = Element::kValueType;
    slot.shape = shape;
  }
  return slot;
}

void Shapes::LearnArray(Shape& shape, const TypeHeader& header, int depth) {
  uint32_t element = 0;
  ClassId type = 0;
  uint32_t rank = 0;
  if (!info::kIsArrayClass(catalog_.info(), shape.id, &element, &type, &rank)) return;
  const auto kind = static_cast<Element>(element);
  const bool of_pointers = kind == Element::kPointer || kind == Element::kFunctionPointer;
  shape.kind = Kind::kArray;
  shape.item = of_pointers ? Slot{kind} : SlotOf(type, depth);
  shape.item.offset = header.field_bytes();
  shape.item_bytes = header.element_size();
}

void Shapes::LearnFields(Shape& shape, const TypeHeader& header, int depth) {
  const auto inherited = shape.base == nullptr ? std::span<const Slot>() : shape.base->fields;
  size_t count = 0;
  layouts_.ForEachField(header, [&](const Field& field) { count += field.is_static ? 0 : 1; });
  const auto slots = arena_.New<Slot>(count + inherited.size());
  if (slots.empty()) return;
  size_t filled = 0;
  layouts_.ForEachField(header, [&](const Field& field) {
    if (!field.is_static && filled < count) slots[filled++] = SlotOf(shape.id, field, depth);
  });
  std::ranges::copy(inherited, slots.subspan(count).begin());
  shape.fields = slots;
}

void Shapes::LearnStruct(Shape& shape, int depth) {
  const auto type = Instantiation::Of(catalog_.info(), shape.id);
  const bool is_enum = shape.base != nullptr && shape.base->name == "System.Enum";
  shape.kind = is_enum ? Kind::kEnum : KindOf(type.definition);
  if (shape.kind == Kind::kEnum || shape.kind == Kind::kPrimitive ||
      shape.kind == Kind::kNullable) {
    shape.item = shape.fields.empty() ? Slot{} : shape.fields.back();
  }
  if (shape.kind == Kind::kEnum) LearnConstants(shape, type.definition);
  if (shape.kind != Kind::kSpan) return;
  shape.item = SlotOf(type.arguments[0], depth);
  shape.item_bytes = kWord;
  if (uint32_t fields = 0; shape.item.element != Element::kObject &&
                           !info::kGetClassLayout(catalog_.info(), type.arguments[0], nullptr, 0,
                                                  &fields, &shape.item_bytes)) {
    shape.kind = Kind::kUnreadable;
  }
}
// NOLINTEND(misc-no-recursion)

void Shapes::LearnConstants(Shape& shape, TypeDefinition definition) {
  const auto tables = catalog_.TablesOf(definition.module);
  if (!tables) return;
  const Definitions definitions(*tables);
  const TokenRange fields = definitions.FieldsOf(definition.token);
  const auto constants = arena_.New<EnumConstant>(std::min(fields.size(), kMaxConstants));
  size_t count = 0;
  for (const Token field : fields) {
    const auto bits = definitions.ConstantOf(field, BytesOf(shape.item.element));
    if (bits && count < constants.size()) constants[count++] = {*bits, KeepName(shape.id, field)};
  }
  shape.constants = constants.first(count);
}

StaticSlot Shapes::StaticOf(ClassId owner, const Field& field) {
  StaticSlot found{SlotOf(owner, field, 0)};
  found.slot.offset = 0;
  const bool is_8 = catalog_.runtime_major() == 8;
  const auto header = layouts_.HeaderOf(owner);
  if (field.is_thread_static) {
    found.why_unreadable = "a thread static";
  } else if (!header || layouts_.IsCollectible(*header) || field.is_in_image) {
    found.why_unreadable = "a static without a fixed place";
  } else if (!header->is_exact()) {
    found.why_unreadable = "a static of a generic type whose arguments are not known here";
  } else if (is_8 && (field.is_struct || header->is_generic())) {
    found.why_unreadable = "a static struct, or a static of a generic type, before .NET 9";
  } else {
    found.address = AddressOfStatic(catalog_.info(), layouts_, owner, field);
    if (field.is_struct) found.slot.element = Element::kObject;  // It has a box.
  }
  return found;
}

size_t Shapes::LearnStatics(TypeDefinition definition, ClassId type,
                            bool (*wanted)(std::string_view), std::span<StaticSlot> slots) {
  memory_.Forget();
  finder_.Forget();
  if (type == 0) type = finder_.Find(definition);
  size_t count = 0;
  for (auto header = layouts_.HeaderOf(type); header; header = layouts_.HeaderOf(type)) {
    layouts_.ForEachField(*header, [&](const Field& field) {
      if (!field.is_static || count == slots.size()) return;
      Name name;
      AppendFieldName(type, field.token, name);
      if (wanted(name.view())) slots[count++] = StaticOf(type, field);
    });
    type = header->parent;
  }
  return count;
}

}  // namespace hotwick::agent::coreclr
