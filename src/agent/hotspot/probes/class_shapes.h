#pragma once

#include <jvmti.h>

#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

#include "agent/hotspot/probes/arena.h"

namespace hotwick::hotspot {

struct FieldShape {
  std::string_view name;
  jfieldID id;
  char type;  // The first letter of its descriptor.
};

// What is needed to read the instances of one class. Its ids hold only while the class is loaded.
struct ClassShape {
  enum class Kind : uint8_t { kObject, kString, kArray, kBox, kEnum };

  const FieldShape* FindOwnField(std::string_view field) const;

  jweak java_class;
  jint hash;
  Kind kind;
  char element_type;  // Of an array.
  std::string_view name;
  const ClassShape* base;
  std::span<const FieldShape> fields;  // Its own, like the statics.
  std::span<const FieldShape> statics;
  size_t field_count;  // With those that it inherits.
};

// The shapes of the classes that probes have met. Any Java thread may ask, and none waits for
// another. No class is initialised or kept from unloading. It needs no capability of JVMTI.
class ClassShapes {
 public:
  static constexpr size_t kMaxClasses = 16384;

  explicit ClassShapes(jvmtiEnv* jvmti);

  // Null for a class that is not linked yet, and when there is no room.
  const ClassShape* Of(JNIEnv* jni, jclass java_class);

  // Gives the weak references back. Nothing may use this object meanwhile, or afterwards.
  void Release(JNIEnv* jni);

 private:
  using Slot = std::atomic<const ClassShape*>;
  static constexpr size_t kSlots = 2 * kMaxClasses;

  ClassShape* Describe(JNIEnv* jni, jclass java_class);
  bool ListFields(jclass java_class, ClassShape& shape);

  jvmtiEnv* jvmti_;
  Arena arena_{size_t{16} << 20};
  Slot* slots_;
  std::atomic<size_t> count_ = 0;
};

}  // namespace hotwick::hotspot
