#pragma once

#include <array>
#include <atomic>
#include <span>

#include "agent/coreclr/probes/arena.h"
#include "agent/coreclr/probes/catalog.h"
#include "agent/coreclr/probes/shape.h"
#include "agent/coreclr/probes/struct_finder.h"

namespace hotwick::agent::coreclr {

// The shapes of the types that a session's probes have met.
//
// A probe reads values while no collection can start, so it must not wait. It only says which types
// it lacks; its thread then lets collections go on, learns those, and tries again.
class Shapes {
 public:
  explicit Shapes(Catalog& catalog)
      : catalog_(catalog),
        memory_(catalog.memory()),
        layouts_(catalog.runtime_major(), memory_),
        finder_(catalog, layouts_) {}

  // These three neither lock nor wait. `type` is that of a value which the caller holds.
  const Shape* Find(ClassId type) const;
  void Want(ClassId type);
  bool can_learn() const { return !full_.load(std::memory_order_relaxed); }

  // The rest is for the holder of the catalog's mutex.
  void LearnWanted();
  // A type was alive when it was wanted, so it is still there unless this has been called since.
  void ForgetWanted();

  // Those of `type`, which is not collectible and may be 0 for a plain `definition`, and its bases.
  // It fills `slots` as far as it can, with the fields for which wanted(name) is true.
  size_t LearnStatics(TypeDefinition definition, ClassId type, bool (*wanted)(std::string_view),
                      std::span<StaticSlot> slots);

 private:
  static constexpr size_t kTableSize = 1 << 14;
  static constexpr size_t kMaxShapes = kTableSize / 2;

  // Null when there is no room, or it lies too deep.
  const Shape* Learn(ClassId type, int depth);
  void Publish(const Shape& shape);
  void LearnArray(Shape& shape, const TypeHeader& header, int depth);
  void LearnFields(Shape& shape, const TypeHeader& header, int depth);
  void LearnStruct(Shape& shape, int depth);
  void LearnConstants(Shape& shape, TypeDefinition definition);
  Slot SlotOf(ClassId type, int depth);
  Slot SlotOf(ClassId owner, const Field& field, int depth);
  StaticSlot StaticOf(ClassId owner, const Field& field);
  void AppendFieldName(ClassId owner, Token field, Name& out);
  std::string_view KeepName(ClassId type);
  std::string_view KeepName(ClassId owner, Token field);
  Shape::Kind KindOf(TypeDefinition definition);

  Catalog& catalog_;
  CachedMemory memory_;
  TypeLayouts layouts_;
  StructFinder finder_;
  Arena arena_{16 << 20};
  size_t count_ = 0;
  std::atomic<bool> full_ = false;
  std::array<std::atomic<ClassId>, 256> wanted_{};
  std::array<std::atomic<const Shape*>, kTableSize> table_{};
};

}  // namespace hotwick::agent::coreclr
