#include "agent/hotspot/probes/injected_exceptions.h"

#include "agent/hotspot/probes/injected_values.h"
#include "agent/hotspot/probes/thread_slot.h"
#include "agent/probe/probes.h"

namespace hotwick::hotspot {
namespace {

constexpr const char* kWithMessage = "(Ljava/lang/String;)V";
constexpr const char* kWithNothing = "()V";

constinit ThreadSlot g_making;

const wire::Fault& Fault() { return agent::probes::Plan().fault; }

jclass LoadType(const Java& java, jobject loader) {
  const std::string_view name = Fault().exception_type.view();
  jclass type = LoadClass(java, NewString(java, name), loader);
  if (type != nullptr || name.find('.') != std::string_view::npos) return type;
  return LoadClass(java, NewString(java, Name().Append("java.lang.").Append(name).view()), nullptr);
}

// The descriptor of the constructor to call, or null.
const char* ChooseConstructor(const Java& java, jclass type) {
  const LoadedClass loaded(java, type);
  if (!loaded.Link()) return nullptr;
  bool with_message = false;
  bool with_nothing = false;
  loaded.ForEachMethod([&](jmethodID, const bytecode::Member& method) {
    with_message |= method.is_constructor() && method.descriptor == kWithMessage;
    with_nothing |= method.is_constructor() && method.descriptor == kWithNothing;
  });
  if (with_message) return kWithMessage;
  return with_nothing ? kWithNothing : nullptr;
}

Name ObstacleOfType(const Java& java, jclass type) {
  const std::string_view name = Fault().exception_type.view();
  Name why;
  if (type == nullptr) {
    return why.Append("its class loader knows no exception type ")
        .Append(name)
        .Append("; give the full name, as in java.io.IOException");
  }
  jclass throwable = java.jni->FindClass("java/lang/Throwable");
  if (java.Threw() || java.jni->IsAssignableFrom(type, throwable) == JNI_FALSE) {
    return why.Append(name).Append(" is not an exception type");
  }
  jint access = 0;
  java.jvmti->GetClassModifiers(type, &access);
  if ((access & bytecode::kAccAbstract) != 0) return why.Append(name).Append(" is abstract");
  const char* constructor = ChooseConstructor(java, type);
  if (constructor == nullptr) {
    return why.Append(name).Append(" has no constructor that takes a message alone, or nothing");
  }
  if (constructor == kWithNothing) {
    agent::probes::Note(Name().Append(name).Append(" takes no message, so it gets none.").view());
  }
  return why;
}

jthrowable Construct(const Java& java, jclass type) {
  const char* descriptor = ChooseConstructor(java, type);
  if (descriptor == nullptr) return nullptr;
  jmethodID constructor = java.jni->GetMethodID(type, "<init>", descriptor);
  if (java.Threw()) return nullptr;
  const jvalue message{.l = NewString(java, Fault().message.view())};
  jobject made = java.jni->NewObjectA(type, constructor, &message);
  return java.Threw() ? nullptr : static_cast<jthrowable>(made);
}

}  // namespace

void InjectedExceptions::Prepare(const Java& java) {
  has_slot_ = g_making.Prepare();
  JNIEnv* jni = java.jni;
  const LocalFrame frame(jni, 16);
  jobject loader = SystemLoader(java);
  system_loader_ = jni->NewGlobalRef(loader);
  system_type_ = static_cast<jclass>(jni->NewGlobalRef(LoadType(java, loader)));
  system_obstacle_ = ObstacleOfType(java, system_type_);
}

void InjectedExceptions::Release(JNIEnv* jni) {
  if (system_loader_ != nullptr) jni->DeleteGlobalRef(system_loader_);
  if (system_type_ != nullptr) jni->DeleteGlobalRef(system_type_);
}

Name InjectedExceptions::Obstacle(const Java& java, jobject loader, bool may_load) const {
  if (!has_slot_) return Name().Append("the process has no thread key to spare");
  if (IsBuiltIn(java.jni, loader)) return system_obstacle_;
  if (!may_load) return {};
  const LocalFrame frame(java.jni, 16);
  return ObstacleOfType(java, FindType(java, loader));
}

jthrowable InjectedExceptions::Make(const Java& java, jclass thrower) const {
  jobject loader = nullptr;
  java.jvmti->GetClassLoader(thrower, &loader);
  if (!g_making.Set(1)) return nullptr;
  jclass type = FindType(java, loader);
  Name why = type == system_type_ ? system_obstacle_ : ObstacleOfType(java, type);
  jthrowable made = why.empty() ? Construct(java, type) : nullptr;
  g_making.Set(0);
  if (made != nullptr) return made;
  if (why.empty()) why.Append("the exception's constructor failed");
  Name note;
  agent::probes::Note(note.Append("Some calls count as faults, but ran as usual: ")
                          .Append(why.view())
                          .Append('.')
                          .view());
  return nullptr;
}

bool InjectedExceptions::IsMakingOne() { return g_making.Get() != 0; }

bool InjectedExceptions::IsBuiltIn(JNIEnv* jni, jobject loader) const {
  return loader == nullptr || jni->IsSameObject(loader, system_loader_) != JNI_FALSE;
}

jclass InjectedExceptions::FindType(const Java& java, jobject loader) const {
  jclass own = IsBuiltIn(java.jni, loader) ? nullptr : LoadType(java, loader);
  return own != nullptr ? own : system_type_;
}

}  // namespace hotwick::hotspot
