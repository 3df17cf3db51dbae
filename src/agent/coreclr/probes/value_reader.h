#pragma once

#include <array>
#include <cstdint>

#include "agent/coreclr/probes/shapes.h"
#include "agent/probe/inspector.h"
#include "rewrite/il/natives.h"

namespace hotwick::agent::coreclr {

// Reads the program's values for one hit. Its thread is in the middle of managed code, so no
// collection can move or free an object meanwhile, and objects are read directly.
//
// A by-ref or a span is doubtful: unsafe code may have pointed it anywhere. What it points to is
// read through the kernel, and so is the type of any object that is found there.
//
// A Value's `handle` is the address of its first field, and its `type` is its Shape.
class ValueReader final : public Inspector {
 public:
  ValueReader(Shapes& shapes, const unwind::Memory& kernel) : shapes_(shapes), kernel_(kernel) {}

  Value Read(const rewrite::il::PassedValue& value);
  Value Read(const StaticSlot& field);
  // Whether a value was missing only because its type is yet to be learned.
  bool lacks_shape() const { return lacks_shape_; }

  std::string_view TypeName(const Value& value) override;
  std::string_view BaseTypeName(const Value& value, size_t up) override;
  size_t Length(const Value& value) override;
  void ReadString(const Value& string, size_t start, std::span<char16_t> units) override;
  Value Element(const Value& array, size_t index) override;
  size_t FieldCount(const Value& object) override;
  std::string_view FieldName(const Value& object, size_t index) override;
  Value Field(const Value& object, size_t index) override;

 private:
  struct Place {
    uintptr_t address;
    bool doubtful;

    Place operator+(size_t offset) const { return {address + offset, doubtful}; }
  };

  static Value ValueAt(Value::Kind kind, Place place, const Shape& shape);
  static Place PlaceOf(const Value& value);
  static const Shape& ShapeOf(const Value& value);

  bool Copy(Place place, void* out, size_t size);
  template <typename T>
  std::optional<T> Load(Place place);
  const Shape* FindShape(ClassId type);
  // Where the items of a string, an array or a span begin.
  Place ItemsOf(const Value& value);

  Value ReadSlot(Place start, const Slot& slot);
  Value ReadPrimitive(Place place, rewrite::il::Element element);
  Value ReadReference(Place place);
  Value ReadShaped(Place place, const Shape& shape);
  Value ReadEnum(Place place, const Shape& shape);
  Value ReadSpelled(Place place, Shape::Kind kind);

  Shapes& shapes_;
  const unwind::Memory& kernel_;
  bool lacks_shape_ = false;
  uintptr_t readable_page_ = 0;  // The kernel has just read from it.
  size_t text_bytes_ = 0;
  std::array<char, 1536> texts_;
};

}  // namespace hotwick::agent::coreclr
