#include "agent/hotspot/probes/java_inspector.h"

#include <algorithm>

#include "agent/hotspot/java_strings.h"
#include "agent/probe/probes.h"

namespace hotwick::hotspot {
namespace {

using agent::Value;

jobject ObjectOf(const Value& value) { return reinterpret_cast<jobject>(value.handle); }
const ClassShape& ShapeOf(const Value& value) {
  return *reinterpret_cast<const ClassShape*>(value.type);
}

const FieldShape* FieldAt(const ClassShape& shape, size_t index) {
  for (const ClassShape* level = &shape; level != nullptr; level = level->base) {
    if (index < level->fields.size()) return &level->fields[index];
    index -= level->fields.size();
  }
  return nullptr;
}

jvalue ReadElement(JNIEnv* jni, jobject array, char type, jsize index) {
  jvalue value{};
  switch (type) {
    case 'Z':
      jni->GetBooleanArrayRegion(static_cast<jbooleanArray>(array), index, 1, &value.z);
      break;
    case 'B':
      jni->GetByteArrayRegion(static_cast<jbyteArray>(array), index, 1, &value.b);
      break;
    case 'C':
      jni->GetCharArrayRegion(static_cast<jcharArray>(array), index, 1, &value.c);
      break;
    case 'S':
      jni->GetShortArrayRegion(static_cast<jshortArray>(array), index, 1, &value.s);
      break;
    case 'I':
      jni->GetIntArrayRegion(static_cast<jintArray>(array), index, 1, &value.i);
      break;
    case 'J':
      jni->GetLongArrayRegion(static_cast<jlongArray>(array), index, 1, &value.j);
      break;
    case 'F':
      jni->GetFloatArrayRegion(static_cast<jfloatArray>(array), index, 1, &value.f);
      break;
    case 'D':
      jni->GetDoubleArrayRegion(static_cast<jdoubleArray>(array), index, 1, &value.d);
      break;
    default:
      value.l = jni->GetObjectArrayElement(static_cast<jobjectArray>(array), index);
  }
  return value;
}

Value::Kind KindOf(const ClassShape& shape) {
  if (shape.kind == ClassShape::Kind::kString) return Value::Kind::kString;
  return shape.kind == ClassShape::Kind::kArray ? Value::Kind::kArray : Value::Kind::kObject;
}

}  // namespace

jvalue ReadField(JNIEnv* jni, jobject object, const FieldShape& field) {
  switch (field.type) {
    case 'Z':
      return {.z = jni->GetBooleanField(object, field.id)};
    case 'B':
      return {.b = jni->GetByteField(object, field.id)};
    case 'C':
      return {.c = jni->GetCharField(object, field.id)};
    case 'S':
      return {.s = jni->GetShortField(object, field.id)};
    case 'I':
      return {.i = jni->GetIntField(object, field.id)};
    case 'J':
      return {.j = jni->GetLongField(object, field.id)};
    case 'F':
      return {.f = jni->GetFloatField(object, field.id)};
    case 'D':
      return {.d = jni->GetDoubleField(object, field.id)};
    default:
      return {.l = jni->GetObjectField(object, field.id)};
  }
}

jvalue ReadStatic(JNIEnv* jni, jclass owner, const FieldShape& field) {
  switch (field.type) {
    case 'Z':
      return {.z = jni->GetStaticBooleanField(owner, field.id)};
    case 'B':
      return {.b = jni->GetStaticByteField(owner, field.id)};
    case 'C':
      return {.c = jni->GetStaticCharField(owner, field.id)};
    case 'S':
      return {.s = jni->GetStaticShortField(owner, field.id)};
    case 'I':
      return {.i = jni->GetStaticIntField(owner, field.id)};
    case 'J':
      return {.j = jni->GetStaticLongField(owner, field.id)};
    case 'F':
      return {.f = jni->GetStaticFloatField(owner, field.id)};
    case 'D':
      return {.d = jni->GetStaticDoubleField(owner, field.id)};
    default:
      return {.l = jni->GetStaticObjectField(owner, field.id)};
  }
}

Value JavaInspector::FromObject(jobject object) {
  if (object == nullptr) return Value::Null();
  CountReference();
  jclass java_class = jni_->GetObjectClass(object);
  const ClassShape* shape = shapes_.Of(jni_, java_class);
  jni_->DeleteLocalRef(java_class);
  if (shape == nullptr) return Value::Missing("too many classes");
  if (shape->kind == ClassShape::Kind::kBox) return FieldOf(object, shape->fields.front());
  if (shape->kind == ClassShape::Kind::kEnum) return FromEnum(object, *shape);
  return {.kind = KindOf(*shape),
          .handle = reinterpret_cast<uintptr_t>(object),
          .type = reinterpret_cast<uintptr_t>(shape)};
}

Value JavaInspector::From(char type, jvalue value) {
  switch (type) {
    case 'V':
      return {};
    case 'Z':
      return Value::Bool(value.z != 0);
    case 'B':
      return Value::Signed(value.b);
    case 'C':
      return Value::Char(value.c);
    case 'S':
      return Value::Signed(value.s);
    case 'I':
      return Value::Signed(value.i);
    case 'J':
      return Value::Signed(value.j);
    case 'F':
      return Value::Float(value.f);
    case 'D':
      return Value::Double(value.d);
    default:
      return FromObject(value.l);
  }
}

Value JavaInspector::FieldOf(jobject object, const FieldShape& field) {
  return From(field.type, ReadField(jni_, object, field));
}

Value JavaInspector::Static(jclass java_class, std::string_view name) {
  for (const ClassShape* level = shapes_.Of(jni_, java_class); level != nullptr;
       level = level->base) {
    auto field = std::ranges::find(level->statics, name, &FieldShape::name);
    if (field == level->statics.end()) {
      field = std::ranges::find_if(level->statics, [&](const FieldShape& one) {
        return agent::probes::FieldIsCalled(one.name, name);
      });
    }
    if (field == level->statics.end()) continue;
    // `java_class` keeps the classes above it loaded.
    return From(field->type, ReadStatic(jni_, static_cast<jclass>(level->java_class), *field));
  }
  return {};
}

std::string_view JavaInspector::TypeName(const Value& value) { return ShapeOf(value).name; }

std::string_view JavaInspector::BaseTypeName(const Value& value, size_t up) {
  const ClassShape* level = &ShapeOf(value);
  for (; level != nullptr && up > 0; --up) level = level->base;
  return level == nullptr ? std::string_view() : level->name;
}

bool JavaInspector::Same(const Value& one, const Value& other) {
  return jni_->IsSameObject(ObjectOf(one), ObjectOf(other)) != JNI_FALSE;
}

size_t JavaInspector::Length(const Value& value) {
  return value.kind == Value::Kind::kString
             ? jni_->GetStringLength(static_cast<jstring>(ObjectOf(value)))
             : jni_->GetArrayLength(static_cast<jarray>(ObjectOf(value)));
}

void JavaInspector::ReadString(const Value& string, size_t start, std::span<char16_t> units) {
  jni_->GetStringRegion(static_cast<jstring>(ObjectOf(string)), static_cast<jsize>(start),
                        static_cast<jsize>(units.size()), reinterpret_cast<jchar*>(units.data()));
}

Value JavaInspector::Element(const Value& array, size_t index) {
  const char type = ShapeOf(array).element_type;
  return From(type, ReadElement(jni_, ObjectOf(array), type, static_cast<jsize>(index)));
}

size_t JavaInspector::FieldCount(const Value& object) { return ShapeOf(object).field_count; }

std::string_view JavaInspector::FieldName(const Value& object, size_t index) {
  const FieldShape* field = FieldAt(ShapeOf(object), index);
  return field == nullptr ? std::string_view() : field->name;
}

Value JavaInspector::Field(const Value& object, size_t index) {
  const FieldShape* field = FieldAt(ShapeOf(object), index);
  return field == nullptr ? Value() : FieldOf(ObjectOf(object), *field);
}

[[gnu::noinline]] Value JavaInspector::FromEnum(jobject constant, const ClassShape& shape) {
  const ClassShape* root = &shape;
  while (root->base->kind == ClassShape::Kind::kEnum) root = root->base;
  const FieldShape* name_field = root->FindOwnField("name");
  const FieldShape* ordinal_field = root->FindOwnField("ordinal");
  if (name_field == nullptr || ordinal_field == nullptr) return Value::Missing("unknown enum");
  const Name name = ReadTextField(jni_, constant, name_field->id);
  if (name.size() > texts_.size() - text_size_) return Value::Missing("too many enums");
  Value value = Value::Signed(jni_->GetIntField(constant, ordinal_field->id));
  value.text = {texts_.data() + text_size_, name.size()};
  std::ranges::copy(name.view(), texts_.data() + text_size_);
  text_size_ += name.size();
  return value;
}

// JNI promises room for 16 local references, and -Xcheck:jni warns beyond what was asked for.
void JavaInspector::CountReference() {
  constexpr size_t kGranted = 6;
  constexpr jint kWanted = 4 * kMaxReads;
  if (++references_ == kGranted && jni_->EnsureLocalCapacity(kWanted) != JNI_OK) {
    jni_->ExceptionClear();
  }
}

}  // namespace hotwick::hotspot
