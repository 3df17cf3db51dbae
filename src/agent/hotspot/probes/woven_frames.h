#pragma once

// The values that woven code passes to the bridge, as the core reads them.

#include <array>

#include "agent/hotspot/probes/java_inspector.h"
#include "agent/hotspot/probes/probe_state.h"

namespace hotwick::hotspot {

// One call of the bridge, in a session that has not ended.
struct Visit {
  ProbeState& state;
  JNIEnv* jni;
  PlaceId id;
  const ProbePlace& place;

  Java java() const { return state.On(jni); }
  agent::probes::SiteId site() const { return Places::SiteOf(id); }
  jclass Caller() const { return state.places.Caller(java(), state.shapes, id); }
};

class WovenFrame : public agent::ProbedFrame {
 public:
  agent::Inspector& inspector() final { return inspector_; }
  agent::Value Static(std::string_view name) override;

 protected:
  explicit WovenFrame(const Visit& visit)
      : visit_(visit),
        jni_(visit.jni),
        place_(visit.place),
        inspector_(visit.jni, visit.state.shapes) {}
  ~WovenFrame() = default;

  // `bits` are as in rewrite/bytecode/bridge.h.
  agent::Value FromBits(char type, jlong bits);

  jclass Caller();

  const Visit& visit_;
  JNIEnv* const jni_;
  const ProbePlace& place_;
  JavaInspector inspector_;

 private:
  jclass caller_ = nullptr;
};

// Of a call or a line.
class MethodFrame final : public WovenFrame {
 public:
  struct Passed {
    jobjectArray objects;
    jlongArray numbers;
    bool at_end = false;
    jthrowable thrown = nullptr;
  };

  MethodFrame(const Visit& visit, const Passed& passed) : WovenFrame(visit), passed_(passed) {}

  agent::Value This() override;
  size_t ArgumentCount() override { return place_.parameter_count; }
  std::string_view ArgumentName(size_t index) override;
  agent::Value Argument(size_t index) override;
  agent::Value Local(std::string_view name) override;
  agent::Value Result() override;
  agent::Value Exception() override;

 private:
  const PassedValue* FindParameter(size_t index) const;
  agent::Value Read(const PassedValue* value);
  agent::Value ReadAt(size_t index, char type);
  agent::Value ReadNumber(jsize at, char type);

  // Each JNI call is dear, so lengths are kept, and numbers are fetched this many at a time.
  static constexpr jsize kWindow = 8;

  const Passed passed_;
  jsize object_count_ = -1;
  jsize number_count_ = -1;
  jsize window_start_ = -1;
  std::array<jlong, kWindow> window_{};
};

class AccessFrame final : public WovenFrame {
 public:
  // Of `object` and `bits`, the field's type says which counts.
  AccessFrame(const Visit& visit, jobject owner, jobject object, jlong bits)
      : WovenFrame(visit), owner_(owner), object_(object), bits_(bits) {}

  agent::Value This() override;
  agent::Value Static(std::string_view name) override;
  agent::Value FieldValue() override;
  agent::Value OldFieldValue() override;

 private:
  // The class that the instruction names, from among those above `start`.
  const ClassShape* NamedClassAbove(jclass start);
  // The same from anywhere, unless it has yet to be initialised.
  jclass NamedClass();

  jobject owner_;
  jobject object_;
  jlong bits_;
};

}  // namespace hotwick::hotspot
