#include "base/jdk_faults.h"

#include <array>
#include <charconv>

#include "base/text.h"

namespace hotwick::base {

JdkRelease JdkRelease::Of(std::string_view version) {
  std::array<int, 4> parts{};
  for (int& part : parts) {
    std::from_chars(version.data(), version.data() + version.size(), part);
    const size_t end = version.find_first_of("._");
    if (end == std::string_view::npos) break;
    version = Tail(version, end + 1);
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
