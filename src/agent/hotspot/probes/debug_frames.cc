#include "agent/hotspot/probes/debug_frames.h"

#include "agent/hotspot/jdk_fields.h"

namespace hotwick::hotspot {

using agent::Value;

TypedValue ReadThis(const DebugVisit& visit) {
  jvalue value{};
  const bool read = visit.jvmti->GetLocalInstance(visit.thread, 0, &value.l) == JVMTI_ERROR_NONE;
  return {read ? 'L' : 'V', value};
}

// The narrower integers are the low bytes of an int.
TypedValue ReadVariable(const DebugVisit& visit, const DebugVariable& variable) {
  jvmtiEnv* jvmti = visit.jvmti;
  jvalue value{};
  jvmtiError error = JVMTI_ERROR_NONE;
  if (variable.is_reference()) {
    error = jvmti->GetLocalObject(visit.thread, 0, variable.slot, &value.l);
  } else if (variable.type == 'J') {
    error = jvmti->GetLocalLong(visit.thread, 0, variable.slot, &value.j);
  } else if (variable.type == 'F') {
    error = jvmti->GetLocalFloat(visit.thread, 0, variable.slot, &value.f);
  } else if (variable.type == 'D') {
    error = jvmti->GetLocalDouble(visit.thread, 0, variable.slot, &value.d);
  } else {
    error = jvmti->GetLocalInt(visit.thread, 0, variable.slot, &value.i);
  }
  return {error == JVMTI_ERROR_NONE ? variable.type : 'V', value};
}

bool WriteVariable(const DebugVisit& visit, const DebugVariable& variable, jvalue value) {
  jvmtiEnv* jvmti = visit.jvmti;
  jvmtiError error = JVMTI_ERROR_NONE;
  if (variable.is_reference()) {
    error = jvmti->SetLocalObject(visit.thread, 0, variable.slot, value.l);
  } else if (variable.type == 'J') {
    error = jvmti->SetLocalLong(visit.thread, 0, variable.slot, value.j);
  } else if (variable.type == 'F') {
    error = jvmti->SetLocalFloat(visit.thread, 0, variable.slot, value.f);
  } else if (variable.type == 'D') {
    error = jvmti->SetLocalDouble(visit.thread, 0, variable.slot, value.d);
  } else {
    error = jvmti->SetLocalInt(visit.thread, 0, variable.slot, value.i);
  }
  return error == JVMTI_ERROR_NONE;
}

Value DebugFrame::From(const TypedValue& typed, std::string_view why) {
  return typed.type == 'V' ? Value::Missing(why) : inspector_.From(typed.type, typed.value);
}

Value DebugMethodFrame::Static(std::string_view name) {
  jclass holder = nullptr;
  visit_.jvmti->GetMethodDeclaringClass(method_.id, &holder);
  const hotspot::Local held(visit_.jni, holder);
  return holder == nullptr ? Value() : inspector_.Static(holder, name);
}

Value StoppedFrame::This() { return method_.is_static ? Value() : From(ReadThis(visit_)); }

Value StoppedFrame::Argument(size_t index) {
  return From(ReadVariable(visit_, method_.parameters[index]));
}

Value StoppedFrame::Local(std::string_view name) {
  for (const DebugVariable& local : method_.locals) {
    if (local.name == name && local.Covers(location_)) return From(ReadVariable(visit_, local));
  }
  return {};
}

Value EndedFrame::This() { return method_.is_static ? Value() : From(saved_.front()); }

Value EndedFrame::Argument(size_t index) {
  return method_.is_native ? Value::Missing("passed to native code") : From(saved_[1 + index]);
}

Value EndedFrame::Result() {
  return end_.threw || method_.result == 'V' ? Value() : From(end_.value);
}

Value EndedFrame::Exception() { return end_.threw ? From(end_.value) : Value(); }

}  // namespace hotwick::hotspot
