#include "agent/hotspot/probes/woven_frames.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "agent/hotspot/jdk_fields.h"

namespace hotwick::hotspot {
namespace {

using agent::Value;

bool IsReference(char type) { return type == 'L' || type == '['; }

jsize LengthOf(JNIEnv* jni, jarray array) {
  return array == nullptr ? 0 : jni->GetArrayLength(array);
}

}  // namespace

Value WovenFrame::Static(std::string_view name) {
  return Caller() == nullptr ? Value() : inspector_.Static(Caller(), name);
}

jclass WovenFrame::Caller() {
  if (caller_ == nullptr) caller_ = visit_.Caller();
  return caller_;
}

Value WovenFrame::FromBits(char type, jlong bits) {
  if (type == 'F') return Value::Float(static_cast<float>(std::bit_cast<double>(bits)));
  // The other types are the low bytes of this one.
  return inspector_.From(type, {.j = bits});
}

Value MethodFrame::This() {
  const Value self = Local("this");
  return self.kind == Value::Kind::kNull ? Value::Missing("not constructed yet") : self;
}

std::string_view MethodFrame::ArgumentName(size_t index) {
  const PassedValue* value = FindParameter(index);
  return value == nullptr ? std::string_view() : value->name;
}

Value MethodFrame::Argument(size_t index) { return Read(FindParameter(index)); }

Value MethodFrame::Local(std::string_view name) {
  const auto found = std::ranges::find(place_.values, name, &PassedValue::name);
  return Read(found == place_.values.end() ? nullptr : &*found);
}

Value MethodFrame::Result() {
  const bool returned = passed_.at_end && passed_.thrown == nullptr;
  return returned ? ReadAt(place_.values.size(), place_.type) : Value();
}

Value MethodFrame::Exception() {
  return passed_.thrown == nullptr ? Value() : inspector_.FromObject(passed_.thrown);
}

const PassedValue* MethodFrame::FindParameter(size_t index) const {
  const auto found =
      std::ranges::find(place_.values, static_cast<int>(index), &PassedValue::parameter);
  return found == place_.values.end() ? nullptr : &*found;
}

Value MethodFrame::Read(const PassedValue* value) {
  return value == nullptr ? Value() : ReadAt(value - place_.values.data(), value->type);
}

// The program could call the bridge itself, so the arrays' lengths are not taken on trust.
Value MethodFrame::ReadAt(size_t index, char type) {
  if (type == 'V') return {};
  const auto at = static_cast<jsize>(index);
  if (!IsReference(type)) return ReadNumber(at, type);
  if (object_count_ < 0) object_count_ = LengthOf(jni_, passed_.objects);
  if (at >= object_count_) return Value::Null();
  return inspector_.FromObject(jni_->GetObjectArrayElement(passed_.objects, at));
}

Value MethodFrame::ReadNumber(jsize at, char type) {
  if (number_count_ < 0) number_count_ = LengthOf(jni_, passed_.numbers);
  if (at >= number_count_) return {};
  const jsize start = at - at % kWindow;
  if (std::exchange(window_start_, start) != start) {
    jni_->GetLongArrayRegion(passed_.numbers, start, std::min(kWindow, number_count_ - start),
                             window_.data());
  }
  return FromBits(type, window_[at - start]);
}

Value AccessFrame::This() { return owner_ == nullptr ? Value() : inspector_.FromObject(owner_); }

Value AccessFrame::FieldValue() {
  return IsReference(place_.type) ? inspector_.FromObject(object_) : FromBits(place_.type, bits_);
}

Value AccessFrame::Static(std::string_view name) {
  const hotspot::Local named(jni_, NamedClass());
  const Value value =
      named.get() == nullptr ? Value() : inspector_.Static(static_cast<jclass>(named.get()), name);
  return value.missing() ? WovenFrame::Static(name) : value;
}

// Another thread may write between this read and the write that is reported.
Value AccessFrame::OldFieldValue() {
  if (!place_.is_write) return {};
  Name field;
  AppendUtf8(field, place_.field);
  if (place_.is_static) {
    const hotspot::Local named(jni_, NamedClass());
    if (named.get() == nullptr) return {};
    return inspector_.Static(static_cast<jclass>(named.get()), field.view());
  }
  if (owner_ == nullptr) return {};
  const hotspot::Local type(jni_, jni_->GetObjectClass(owner_));
  for (const ClassShape* level = NamedClassAbove(static_cast<jclass>(type.get())); level != nullptr;
       level = level->base) {
    if (const FieldShape* shape = level->FindOwnField(field.view())) {
      return inspector_.FieldOf(owner_, *shape);
    }
  }
  return {};
}

const ClassShape* AccessFrame::NamedClassAbove(jclass start) {
  const Name name = DottedName(place_.owner);
  const ClassShape* level = visit_.state.shapes.Of(jni_, start);
  while (level != nullptr && level->name != name.view()) level = level->base;
  return level;
}

jclass AccessFrame::NamedClass() {
  if (Caller() == nullptr) return nullptr;
  if (const ClassShape* own = NamedClassAbove(Caller())) {
    return static_cast<jclass>(jni_->NewLocalRef(own->java_class));
  }
  const Java java = visit_.java();
  const hotspot::Local loader(jni_, LoadedClass(java, Caller()).Loader());
  jclass found = FindLoadedClass(java, place_.owner, loader.get());
  jint status = 0;
  if (found != nullptr) java.jvmti->GetClassStatus(found, &status);
  return (status & JVMTI_CLASS_STATUS_INITIALIZED) != 0 ? found : nullptr;
}

}  // namespace hotwick::hotspot
