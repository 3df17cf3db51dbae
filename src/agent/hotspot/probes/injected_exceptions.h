#pragma once

#include <string_view>

#include "agent/hotspot/probes/loaded_class.h"

namespace hotwick::hotspot {

// What `inject --throw` makes methods throw. The type is looked for in the probed class's loader,
// and then in the system's. This runs class loaders and the exception's constructor.
class InjectedExceptions {
 public:
  // Comes before any class is woven.
  void Prepare(const Java& java);
  void Release(JNIEnv* jni);

  // Why a class of `loader` cannot throw it, to continue "cannot probe NAME: "; or nothing. Without
  // `may_load`, a loader of the program's own gets the benefit of the doubt, and no Java code runs.
  Name Obstacle(const Java& java, jobject loader, bool may_load) const;

  // For a method of `thrower`. Null if none could be made, which the user is told of.
  jthrowable Make(const Java& java, jclass thrower) const;
  // Whether the calling thread is inside Make, where no further fault may be injected.
  static bool IsMakingOne();

 private:
  bool IsBuiltIn(JNIEnv* jni, jobject loader) const;
  jclass FindType(const Java& java, jobject loader) const;

  // Global references.
  jobject system_loader_ = nullptr;
  jclass system_type_ = nullptr;
  Name system_obstacle_;
  bool has_slot_ = false;
};

}  // namespace hotwick::hotspot
