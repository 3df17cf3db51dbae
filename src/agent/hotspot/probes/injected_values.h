#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "agent/hotspot/probes/loaded_class.h"

namespace hotwick::hotspot {

// What `inject --return` makes methods return. The objects are made beforehand, so that no Java
// code runs in a probed call.
class InjectedValues {
 public:
  // Comes before any class is woven.
  void Make(const Java& java);
  void Release(JNIEnv* jni);

  // For a method with that result: the number to give Object, or nothing if the value does not fit.
  static std::optional<uint8_t> Choose(std::string_view descriptor);
  // Continues "cannot probe NAME: ".
  static Name ExplainMisfit(std::string_view descriptor);

  // A global reference, or null.
  jobject Object(uint8_t number) const { return objects_[number]; }
  // `type` is a primitive's letter.
  static int64_t Integer(char type);
  static double Real();

 private:
  static constexpr size_t kObjects = 10;  // The boxes, a string and null.

  std::array<jobject, kObjects> objects_{};
};

// A local reference, or null when the heap is full.
jstring NewString(const Java& java, std::string_view utf8);

}  // namespace hotwick::hotspot
