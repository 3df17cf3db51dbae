#include "agent/coreclr/probes/value_reader.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "agent/coreclr/probes/struct_texts.h"

namespace hotwick::agent::coreclr {
namespace {

namespace il = rewrite::il;
using Kind = Shape::Kind;

constexpr uintptr_t kDoubtful = 1;  // In a Value's `type`.
constexpr std::string_view kNoMemory = "it points to memory that cannot be read";
constexpr std::string_view kNoShape = "the layout of its type is not known";

bool IsSigned(il::Element element) {
  return element == il::Element::kI1 || element == il::Element::kI2 ||
         element == il::Element::kI4 || element == il::Element::kI8 ||
         element == il::Element::kNativeInt;
}

// Its fields are a reference and a length.
bool IsWholeSpan(const Shape& shape) { return shape.fields.size() == 2; }

bool HoldsLetters(const Shape& span) {
  return span.item.shape != nullptr && span.item.shape->kind == Kind::kPrimitive &&
         span.item.shape->item.element == il::Element::kChar;
}

}  // namespace

Value ValueReader::ValueAt(Value::Kind kind, Place place, const Shape& shape) {
  return {.kind = kind,
          .handle = place.address,
          .type = reinterpret_cast<uintptr_t>(&shape) | (place.doubtful ? kDoubtful : 0)};
}

ValueReader::Place ValueReader::PlaceOf(const Value& value) {
  return {value.handle, (value.type & kDoubtful) != 0};
}

const Shape& ValueReader::ShapeOf(const Value& value) {
  return *reinterpret_cast<const Shape*>(value.type & ~kDoubtful);
}

bool ValueReader::Copy(Place place, void* out, size_t size) {
  const auto page_of = [](uintptr_t address) { return address / base::kPageSize; };
  const uintptr_t page = page_of(place.address);
  if (!place.doubtful ||
      (page != 0 && page == readable_page_ && page_of(place.address + size - 1) == page)) {
    std::memcpy(out, reinterpret_cast<const void*>(place.address), size);
    return true;
  }
  if (size == 0 || !kernel_.Read(place.address, out, size)) return false;
  readable_page_ = page;
  return true;
}

template <typename T>
std::optional<T> ValueReader::Load(Place place) {
  T value;
  return Copy(place, &value, sizeof(value)) ? std::optional(value) : std::nullopt;
}

const Shape* ValueReader::FindShape(ClassId type) {
  const Shape* shape = shapes_.Find(type);
  if (shape == nullptr && shapes_.can_learn()) {
    shapes_.Want(type);
    lacks_shape_ = true;
  }
  return shape;
}

Value ValueReader::Read(const il::PassedValue& value) {
  if (value.address == nullptr) return value.by_ref ? Value::Null() : Value::Missing();
  const Place place{reinterpret_cast<uintptr_t>(value.address), value.by_ref};
  if (value.class_id == 0) return ReadSlot(place, {value.element});
  if (!reinterpret_cast<const TypeHeader*>(value.class_id)->is_struct()) {
    return ReadReference(place);
  }
  return ReadSlot(place, {.element = il::Element::kValueType, .shape = FindShape(value.class_id)});
}

Value ValueReader::Read(const StaticSlot& field) {
  if (!field.why_unreadable.empty()) return Value::Missing(field.why_unreadable);
  if (field.address == 0) return Value::Missing("its class has not yet used its statics");
  return ReadSlot({field.address, true}, field.slot);
}

// NOLINTBEGIN(misc-no-recursion): a Nullable or an enum holds a value, which holds no further one.
Value ValueReader::ReadSlot(Place start, const Slot& slot) {
  const Place place = start + slot.offset;
  if (slot.element == il::Element::kObject) return ReadReference(place);
  if (slot.element != il::Element::kValueType) return ReadPrimitive(place, slot.element);
  return slot.shape == nullptr ? Value::Missing(kNoShape) : ReadShaped(place, *slot.shape);
}

Value ValueReader::ReadPrimitive(Place place, il::Element element) {
  const uint32_t bytes = BytesOf(element);
  if (bytes == 0) return Value::Missing("a field that is a by-ref is not followed");
  uint64_t bits = 0;
  if (!Copy(place, &bits, bytes)) return Value::Missing(kNoMemory);
  switch (element) {
    case il::Element::kBool:
      return Value::Bool(bits != 0);
    case il::Element::kChar:
      return Value::Char(static_cast<char16_t>(bits));
    case il::Element::kR4:
      return Value::Float(std::bit_cast<float>(static_cast<uint32_t>(bits)));
    case il::Element::kR8:
      return Value::Double(std::bit_cast<double>(bits));
    default:
      const uint32_t unused = 64 - 8 * bytes;
      return IsSigned(element) ? Value::Signed(static_cast<int64_t>(bits << unused) >> unused)
                               : Value::Unsigned(bits);
  }
}

Value ValueReader::ReadReference(Place place) {
  // Another thread may write it, so it is read as one word.
  const auto object =
      place.doubtful
          ? Load<uintptr_t>(place)
          : __atomic_load_n(reinterpret_cast<const uintptr_t*>(place.address), __ATOMIC_ACQUIRE);
  if (object == 0) return Value::Null();
  const auto type = object ? Load<ClassId>({*object, place.doubtful}) : std::nullopt;
  if (!type || *type == 0) return Value::Missing(kNoMemory);
  const Shape* shape = FindShape(*type);
  return shape == nullptr ? Value::Missing(kNoShape)
                          : ReadShaped({*object + kWord, place.doubtful}, *shape);
}

Value ValueReader::ReadShaped(Place place, const Shape& shape) {
  switch (shape.kind) {
    case Kind::kClass:
    case Kind::kStruct:
      return ValueAt(Value::Kind::kObject, place, shape);
    case Kind::kString:
      return ValueAt(Value::Kind::kString, place, shape);
    case Kind::kArray:
      return ValueAt(Value::Kind::kArray, place, shape);
    case Kind::kPrimitive:
      return ReadPrimitive(place, shape.item.element);
    case Kind::kEnum:
      return ReadEnum(place, shape);
    case Kind::kNullable: {
      if (shape.fields.size() != 2) break;
      const auto has_value = Load<uint8_t>(place + shape.fields[0].offset);
      if (!has_value) return Value::Missing(kNoMemory);
      return *has_value == 0 ? Value::Null() : ReadSlot(place, shape.item);
    }
    case Kind::kSpan:
      if (!IsWholeSpan(shape)) break;
      return ValueAt(HoldsLetters(shape) ? Value::Kind::kString : Value::Kind::kArray, place,
                     shape);
    case Kind::kDecimal:
    case Kind::kGuid:
    case Kind::kDateTime:
      return ReadSpelled(place, shape.kind);
    case Kind::kUnreadable:
      break;
  }
  return Value::Missing(kNoShape);
}
// NOLINTEND(misc-no-recursion)

Value ValueReader::ReadEnum(Place place, const Shape& shape) {
  Value value = ReadPrimitive(place, shape.item.element);
  if (value.missing()) return value;
  const uint32_t unused = 64 - 8 * BytesOf(shape.item.element);
  const auto constant =
      std::ranges::find(shape.constants, static_cast<uint64_t>(value.integer) << unused >> unused,
                        &EnumConstant::bits);
  if (constant == shape.constants.end()) return value;
  value.kind = Value::Kind::kSigned;
  value.text = constant->name;
  return value;
}

Value ValueReader::ReadSpelled(Place place, Kind kind) {
  std::optional<StructText> text;
  if (kind == Kind::kDateTime) {
    if (const auto bits = Load<uint64_t>(place)) text = SpellDateTime(*bits);
  } else if (kind == Kind::kGuid) {
    if (const auto bytes = Load<std::array<uint8_t, 16>>(place)) text = SpellGuid(*bytes);
  } else if (const auto number = Load<Decimal>(place)) {
    if (const auto real = AsDouble(*number)) return Value::Double(*real);
    text = SpellDecimal(*number);
  }
  if (!text) return Value::Missing(kNoMemory);
  if (text->size() > texts_.size() - text_bytes_) return Value::Missing("the hit has no more room");
  char* start = &texts_[text_bytes_];
  std::ranges::copy(text->view(), start);
  text_bytes_ += text->size();
  return Value::Text({start, text->size()});
}

std::string_view ValueReader::TypeName(const Value& value) { return ShapeOf(value).name; }

std::string_view ValueReader::BaseTypeName(const Value& value, size_t up) {
  const Shape* shape = &ShapeOf(value);
  for (; shape != nullptr && up > 0; --up) shape = shape->base;
  return shape == nullptr ? std::string_view() : shape->name;
}

size_t ValueReader::Length(const Value& value) {
  const Shape& shape = ShapeOf(value);
  const uint32_t offset = shape.kind == Kind::kSpan ? shape.fields[1].offset : 0;
  return std::max(Load<int32_t>(PlaceOf(value) + offset).value_or(0), 0);
}

ValueReader::Place ValueReader::ItemsOf(const Value& value) {
  const Shape& shape = ShapeOf(value);
  if (shape.kind == Kind::kString) return PlaceOf(value) + sizeof(int32_t);
  if (shape.kind == Kind::kArray) return PlaceOf(value);
  return {Load<uintptr_t>(PlaceOf(value) + shape.fields[0].offset).value_or(0), true};
}

void ValueReader::ReadString(const Value& string, size_t start, std::span<char16_t> units) {
  constexpr char16_t kUnknown = 0xfffd;
  if (!Copy(ItemsOf(string) + start * sizeof(char16_t), units.data(), units.size_bytes())) {
    std::ranges::fill(units, kUnknown);
  }
}

Value ValueReader::Element(const Value& array, size_t index) {
  const Shape& shape = ShapeOf(array);
  return ReadSlot(ItemsOf(array) + index * shape.item_bytes, shape.item);
}

size_t ValueReader::FieldCount(const Value& object) { return ShapeOf(object).fields.size(); }

std::string_view ValueReader::FieldName(const Value& object, size_t index) {
  return ShapeOf(object).fields[index].name;
}

Value ValueReader::Field(const Value& object, size_t index) {
  return ReadSlot(PlaceOf(object), ShapeOf(object).fields[index]);
}

}  // namespace hotwick::agent::coreclr
