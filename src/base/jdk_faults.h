#pragma once

// The JDKs that an event of JVMTI can crash. hotwick leaves it off there.

#include <string_view>

namespace hotwick::base {

struct JdkRelease {
  // Of a version such as "1.8.0_472", "11.0.9.1" or "21". What cannot be read is 0.
  static JdkRelease Of(std::string_view version);

  // Code can be freed while the event of its compilation waits in the JVM's queue: JDK-8173361,
  // JDK-8305165 in 8, and JDK-8245877 up to 16.
  bool CrashesOnCodeEvents() const;
  // While an event is on that can be chosen by thread, the JVM keeps a state for each virtual
  // thread. Before JDK-8312174 it can use one that it has freed.
  bool CrashesOnThreadEvents() const;
  // See agent/hotspot/orphaned_states.h.
  bool OrphansThreadStates() const { return feature >= 19 && feature <= 21; }

  int feature = 0;
  int update = 0;
};

}  // namespace hotwick::base
