#include "agent/hotspot/probes/class_shapes.h"

#include <algorithm>
#include <array>

#include "agent/hotspot/java_names.h"
#include "agent/hotspot/jdk_fields.h"
#include "agent/hotspot/jvm.h"

namespace hotwick::hotspot {
namespace {

using Kind = ClassShape::Kind;

constexpr jint kStatic = 0x8;
constexpr std::array<std::string_view, 8> kBoxes = {
    "java.lang.Integer", "java.lang.Long",  "java.lang.Boolean", "java.lang.Double",
    "java.lang.Float",   "java.lang.Short", "java.lang.Byte",    "java.lang.Character"};

// Only the JDK can define a class in java.lang, so the name is proof.
Kind KindOf(const ClassShape& shape) {
  if (shape.name == "java.lang.String") return Kind::kString;
  if (shape.name == "java.lang.Enum" ||
      (shape.base != nullptr && shape.base->kind == Kind::kEnum)) {
    return Kind::kEnum;
  }
  const bool is_box = shape.fields.size() == 1 && std::ranges::count(kBoxes, shape.name) != 0;
  return is_box ? Kind::kBox : Kind::kObject;
}

// Its large local is kept out of the frames of the recursion over base classes.
[[gnu::noinline]] std::string_view CopyTypeName(Arena& arena, std::string_view signature) {
  return arena.Copy(TypeName(signature).view());
}

}  // namespace

const FieldShape* ClassShape::FindOwnField(std::string_view field) const {
  const auto found = std::ranges::find(fields, field, &FieldShape::name);
  return found == fields.end() ? nullptr : &*found;
}

ClassShapes::ClassShapes(jvmtiEnv* jvmti) : jvmti_(jvmti), slots_(arena_.Take<Slot>(kSlots)) {}

const ClassShape* ClassShapes::Of(JNIEnv* jni, jclass java_class) {
  jint hash = 0;
  if (slots_ == nullptr || jvmti_->GetObjectHashCode(java_class, &hash) != JVMTI_ERROR_NONE) {
    return nullptr;
  }
  ClassShape* made = nullptr;
  for (auto index = static_cast<size_t>(hash);; ++index) {
    Slot& slot = slots_[index % kSlots];
    const ClassShape* shape = slot.load(std::memory_order_acquire);
    if (shape == nullptr) {
      if (made == nullptr) made = Describe(jni, java_class);
      if (made == nullptr) return nullptr;
      made->hash = hash;
      if (slot.compare_exchange_strong(shape, made)) return made;
    }
    if (shape->hash == hash && jni->IsSameObject(shape->java_class, java_class) != JNI_FALSE) {
      if (made != nullptr) jni->DeleteWeakGlobalRef(made->java_class);
      return shape;
    }
  }
}

void ClassShapes::Release(JNIEnv* jni) {
  if (count_.load() == 0) return;
  for (Slot& slot : std::span(slots_, kSlots)) {
    if (const ClassShape* shape = slot.load()) jni->DeleteWeakGlobalRef(shape->java_class);
  }
}

ClassShape* ClassShapes::Describe(JNIEnv* jni, jclass java_class) {
  if (count_.load() >= kMaxClasses || arena_.overflowed()) return nullptr;
  const LocalFrame frame(jni, 2);
  ClassShape shape{};
  JvmtiOwned<char> signature(jvmti_);
  jvmti_->GetClassSignature(java_class, signature.out(), nullptr);
  if (View(signature).size() < 2) return nullptr;
  if (const Local base(jni, jni->GetSuperclass(java_class)); base.get() != nullptr) {
    shape.base = Of(jni, static_cast<jclass>(base.get()));
    if (shape.base == nullptr) return nullptr;
  }
  shape.name = CopyTypeName(arena_, View(signature));
  if (View(signature).starts_with('[')) {
    shape.kind = Kind::kArray;
    shape.element_type = View(signature)[1];
  } else if (ListFields(java_class, shape)) {
    shape.kind = KindOf(shape);
  } else {
    return nullptr;
  }
  auto* kept = arena_.Take<ClassShape>();
  if (kept == nullptr) return nullptr;
  shape.java_class = NewWeak(jni, java_class);
  if (shape.java_class == nullptr) return nullptr;
  ++count_;
  *kept = shape;
  return kept;
}

[[gnu::noinline]] bool ClassShapes::ListFields(jclass java_class, ClassShape& shape) {
  jint count = 0;
  JvmtiOwned<jfieldID> ids(jvmti_);
  if (jvmti_->GetClassFields(java_class, &count, ids.out()) != JVMTI_ERROR_NONE) return false;
  auto* fields = arena_.Take<FieldShape>(count);
  if (fields == nullptr) return false;
  // Instance fields fill the list from its start, in their order, and statics from its end.
  size_t instance_count = 0;
  size_t first_static = count;
  for (jfieldID id : std::span(ids.get(), count)) {
    JvmtiOwned<char> name(jvmti_);
    JvmtiOwned<char> descriptor(jvmti_);
    jint modifiers = 0;
    if (jvmti_->GetFieldName(java_class, id, name.out(), descriptor.out(), nullptr) !=
            JVMTI_ERROR_NONE ||
        jvmti_->GetFieldModifiers(java_class, id, &modifiers) != JVMTI_ERROR_NONE) {
      return false;
    }
    Name utf8;
    AppendUtf8(utf8, View(name));
    fields[(modifiers & kStatic) != 0 ? --first_static : instance_count++] = {
        arena_.Copy(utf8.view()), id, *descriptor.get()};
  }
  shape.fields = {fields, instance_count};
  shape.statics = {fields + first_static, count - first_static};
  shape.field_count = instance_count + (shape.base == nullptr ? 0 : shape.base->field_count);
  return true;
}

}  // namespace hotwick::hotspot
