#include "base/jdk_faults.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.h"

namespace hotwick::base {

JdkRelease JdkRelease::Of(std::string_view version) {
  std::array<int, 4> parts{};
  for (int& part : parts) {
    std::from_chars(version.data(), version.data() + version.size(), part);
    // Not find_first_of: this folder may call nothing of libc that a handler does not need.
    const auto* end =
        std::ranges::find_if(version, [](char letter) { return letter == '.' || letter == '_'; });
    if (end == version.end()) break;
    version = Tail(version, end - version.begin() + 1);
  }
  return parts[0] == 1 ? JdkRelease{parts[1], parts[3]} : JdkRelease{parts[0], parts[2]};
}

bool JdkRelease::CrashesOnCodeEvents() const {
  if (feature == 8) return update < 382;
  return feature == 11 ? update < 11 : feature < 17;
}

bool JdkRelease::CrashesOnThreadEvents() const {
  return feature == 19 || feature == 20 || (feature == 21 && update < 2);
}

}  // namespace hotwick::base
