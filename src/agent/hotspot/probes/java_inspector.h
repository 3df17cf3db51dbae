#pragma once

#include <jni.h>

#include <array>
#include <string_view>

#include "agent/hotspot/probes/class_shapes.h"
#include "agent/probe/inspector.h"

namespace hotwick::hotspot {

jvalue ReadField(JNIEnv* jni, jobject object, const FieldShape& field);
jvalue ReadStatic(JNIEnv* jni, jclass owner, const FieldShape& field);

// Reads Java values for one hit, through JNI alone: it runs no Java code and raises no exception.
// Its values are local references, which the JVM frees when the native method or the event returns.
class JavaInspector final : public agent::Inspector {
 public:
  JavaInspector(JNIEnv* jni, ClassShapes& shapes) : jni_(jni), shapes_(shapes) {}

  // `object` may be null, and must stay valid. Boxes and enums are taken apart.
  agent::Value FromObject(jobject object);
  // `type` is the first letter of a descriptor; 'V' gives a missing value.
  agent::Value From(char type, jvalue value);
  // `object` has the field.
  agent::Value FieldOf(jobject object, const FieldShape& field);
  // Of the class or of one above it. A class that is being initialised shows what it has so far.
  agent::Value Static(jclass java_class, std::string_view name);

  std::string_view TypeName(const agent::Value& value) override;
  std::string_view BaseTypeName(const agent::Value& value, size_t up) override;
  bool Same(const agent::Value& one, const agent::Value& other) override;
  size_t Length(const agent::Value& value) override;
  void ReadString(const agent::Value& string, size_t start, std::span<char16_t> units) override;
  agent::Value Element(const agent::Value& array, size_t index) override;
  size_t FieldCount(const agent::Value& object) override;
  std::string_view FieldName(const agent::Value& object, size_t index) override;
  agent::Value Field(const agent::Value& object, size_t index) override;

 private:
  agent::Value FromEnum(jobject constant, const ClassShape& shape);
  void CountReference();

  JNIEnv* jni_;
  ClassShapes& shapes_;
  size_t references_ = 0;
  size_t text_size_ = 0;
  std::array<char, 4096> texts_;  // The names of enums' constants.
};

}  // namespace hotwick::hotspot
