#include "agent/hotspot/probes/debug_accesses.h"

#include "agent/hotspot/java_strings.h"
#include "agent/hotspot/probes/debug_calls.h"
#include "agent/probe/calls.h"

namespace hotwick::hotspot {
namespace {

namespace probes = agent::probes;
using agent::Value;

struct Access {
  const DebugField& field;
  jobject owner;
  bool is_write;
  TypedValue value;
  TypedValue old;
};

class FieldFrame final : public DebugFrame {
 public:
  FieldFrame(const DebugVisit& visit, const Access& access) : DebugFrame(visit), access_(access) {}

  Value This() override {
    return access_.field.is_static ? Value() : inspector_.FromObject(access_.owner);
  }
  Value Static(std::string_view name) override {
    return inspector_.Static(static_cast<jclass>(access_.field.holder->java_class), name);
  }
  Value FieldValue() override { return From(access_.value); }
  Value OldFieldValue() override { return From(access_.old, {}); }

 private:
  const Access& access_;
};

// The access under way keeps the field's class loaded.
TypedValue Read(JNIEnv* jni, const DebugField& field, jobject owner) {
  auto* holder = static_cast<jclass>(field.holder->java_class);
  return {field.shape->type, field.is_static ? ReadStatic(jni, holder, *field.shape)
                                             : ReadField(jni, owner, *field.shape)};
}

void Report(const DebugVisit& visit, const Access& access) {
  FieldFrame frame(visit, access);
  probes::ReportAccess(access.field.site, access.is_write, frame);
}

template <typename Test>
const DebugField* FindOwnField(DebugState& state, const ClassShape& holder, Test test) {
  for (const std::span<const FieldShape> fields : {holder.fields, holder.statics}) {
    const auto found = std::ranges::find_if(fields, test);
    if (found != fields.end()) return state.Find(*found);
  }
  return nullptr;
}

// What a java.lang.reflect.Field stands for. FromReflectedField would initialise its class.
class Reflected {
 public:
  Reflected(const DebugVisit& visit, const TypedValue& self) : visit_(visit) {
    if (self.type == 'V') return;
    JNIEnv* jni = visit.jni;
    const ClassShape* shape = visit.state.shapes.Of(jni, jni->GetObjectClass(self.value.l));
    const FieldShape* holder = shape == nullptr ? nullptr : shape->FindOwnField("clazz");
    const FieldShape* name = shape == nullptr ? nullptr : shape->FindOwnField("name");
    if (holder == nullptr || name == nullptr) return;
    holder_ = static_cast<jclass>(jni->GetObjectField(self.value.l, holder->id));
    name_ = ReadTextField(jni, self.value.l, name->id);
  }

  // It may be before its class is linked, and so before Find finds it.
  bool IsWanted() const {
    if (holder_ == nullptr) return false;
    const Java java = visit_.state.On(visit_.jni);
    Name name = DottedName(LoadedClass(java, holder_).name());
    return probes::Matches(name.Append('.').Append(name_.view()).view());
  }

  const DebugField* Find() const {
    const ClassShape* holder = visit_.state.shapes.Of(visit_.jni, holder_);
    if (holder == nullptr) return nullptr;
    return FindOwnField(visit_.state, *holder,
                        [&](const FieldShape& field) { return field.name == name_.view(); });
  }

  // The caller's `owner` has not been checked yet, and the class's initialiser may be yet to run.
  TypedValue ReadBeforehand(jobject owner) const {
    const DebugField* field = Find();
    if (field == nullptr) return {};
    jint status = 0;
    visit_.jvmti->GetClassStatus(holder_, &status);
    const bool can_read = field->is_static ? (status & JVMTI_CLASS_STATUS_INITIALIZED) != 0
                                           : owner != nullptr && visit_.jni->IsInstanceOf(
                                                                     owner, holder_) != JNI_FALSE;
    return can_read ? Read(visit_.jni, *field, owner) : TypedValue();
  }

 private:
  const DebugVisit& visit_;
  jclass holder_ = nullptr;
  Name name_;
};

// What is saved of a call of a getter, which has only the first two, or of a setter.
enum Saved : uint8_t { kField, kOwner, kValue, kOld };

}  // namespace

void ReportFieldEvent(const DebugVisit& visit, jclass named, jobject owner, jfieldID id,
                      const jvalue* written) {
  const DebugField* field = nullptr;
  for (const ClassShape* level = visit.state.shapes.Of(visit.jni, named);
       level != nullptr && field == nullptr; level = level->base) {
    field = FindOwnField(visit.state, *level, [&](const FieldShape& one) { return one.id == id; });
  }
  // With a null owner, the instruction is about to throw.
  if (field == nullptr || (!field->is_static && owner == nullptr)) return;
  if (!probes::Wanted(field->site)) return;
  const TypedValue held = Read(visit.jni, *field, owner);
  if (written == nullptr) return Report(visit, {*field, owner, false, held});
  Report(visit, {*field, owner, true, {held.type, *written}, held});
}

void EnterReflection(const DebugVisit& visit, const DebugMethod& method) {
  const Reflected field(visit, ReadThis(visit));
  ThreadCalls* calls =
      field.IsWanted() ? OpenTopCall(visit, method, DepthOf(visit), true) : nullptr;
  if (calls == nullptr) return;
  if (method.result == 'V') {
    (void)calls->Save(visit.jni, field.ReadBeforehand(calls->saved()[kOwner].value.l));
  }
  calls->innermost().hears_exit = true;
  calls->Listen(visit);
}

void LeaveReflection(const DebugVisit& visit, ThreadCalls& calls, const CallEnd& end) {
  const std::span<const TypedValue> saved = calls.saved();
  const DebugField* field = end.threw ? nullptr : Reflected(visit, saved[kField]).Find();
  if (field != nullptr && probes::Wanted(field->site)) {
    const bool is_write = saved.size() > kValue;
    Report(visit, {*field, saved[kOwner].value.l, is_write, is_write ? saved[kValue] : end.value,
                   saved.size() > kOld ? saved[kOld] : TypedValue()});
  }
  calls.Close(visit);
}

}  // namespace hotwick::hotspot
