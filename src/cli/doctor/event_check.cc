#include "cli/doctor/event_check.h"

#include "base/jdk_faults.h"
#include "base/known_runtimes.h"
#include "host/attach/target_version.h"

namespace hotwick::cli::doctor {

Check CheckEvents(attach::RuntimeKind runtime, std::string_view version) {
  using enum Check::State;
  const bool hotspot = runtime == attach::RuntimeKind::kHotSpot;
  if (attach::MajorVersion(runtime, version) > (hotspot ? base::kNewestJdk : base::kNewestDotnet)) {
    return {"events", kLimited,
            hotspot ? "this JDK is newer than hotwick knows: stacks come from AsyncGetCallTrace, "
                      "and there are no `-e locks`, paths of `leaks` or `codemap`"
                    : "this .NET is newer than hotwick knows: there are no lines, `-e locks`, "
                      "probes, paths of `leaks` or `codemap`"};
  }
  const auto release = base::JdkRelease::Of(version);
  if (hotspot && release.feature != 0) {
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
