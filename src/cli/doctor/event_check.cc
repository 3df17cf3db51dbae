#include "cli/doctor/event_check.h"

#include "base/jdk_faults.h"

namespace hotwick::cli::doctor {

Check CheckEvents(attach::RuntimeKind runtime, std::string_view version) {
  using enum Check::State;
  const auto release = base::JdkRelease::Of(version);
  if (runtime == attach::RuntimeKind::kHotSpot && release.feature != 0) {
    if (release.feature < 11) {
      return {"events", kLimited, "`-e alloc`, `-e live` and `leaks` need JDK 11 or later"};
    }
    if (release.CrashesOnThreadEvents()) {
      return {"events", kLimited,
              "`-e alloc`, `-e live`, `leaks` and parts of `-e locks` and `-e runtime` can crash "
              "this JDK, and need 21.0.2 or later"};
    }
    if (release.CrashesOnCodeEvents()) {
      return {"events", kLimited,
              "the compilations of `-e runtime` can crash this JDK, and need 11.0.11, 17 or later"};
    }
  }
  return {"events", kOk, "its runtime has every choice of -e"};
}

}  // namespace hotwick::cli::doctor
