#include "host/attach/target_version.h"

#include "host/os/scanning.h"

namespace hotwick::attach {
namespace {

constexpr size_t kMaxVersionSize = 48;
constexpr std::string_view kNumeric = "0123456789._";
constexpr std::string_view kNumericWithLabel = "0123456789._-abcdefghijklmnopqrstuvwxyz";

// Empty if `marker` is absent.
std::string_view After(std::string_view text, std::string_view marker) {
  const size_t at = text.find(marker);
  return at == std::string_view::npos ? std::string_view() : text.substr(at + marker.size());
}

std::string LeadingVersion(std::string_view text, std::string_view alphabet) {
  if (text.empty() || text.front() < '0' || text.front() > '9') return {};
  text = text.substr(0, kMaxVersionSize);
  return std::string(text.substr(0, text.find_first_not_of(alphabet)));
}

}  // namespace

std::string JdkHome(std::string_view library) {
  // HOME/lib/server/libjvm.so, or up to Java 8, HOME/jre/lib/amd64/server/libjvm.so.
  constexpr std::string_view kJre = "/jre";
  std::string_view home = library.substr(0, library.rfind("/lib/"));
  const bool has_architecture_folder = library.find("/lib/amd64/", home.size()) == home.size() ||
                                       library.find("/lib/aarch64/", home.size()) == home.size();
  if (has_architecture_folder && home.ends_with(kJre)) home.remove_suffix(kJre.size());
  return std::string(home);
}

std::string VersionInJdkRelease(std::string_view release_file) {
  const std::string lines = '\n' + std::string(release_file);
  return LeadingVersion(After(lines, "\nJAVA_VERSION=\""), kNumericWithLabel);
}

std::string VersionInHotSpotData(std::string_view read_only_data) {
  // "... for linux-amd64 JRE (1.8.0_472-b08), built on ...", where a vendor may put its own name
  // in parentheses before the version.
  const size_t end = read_only_data.find("), built on ");
  if (end == std::string_view::npos) return {};
  const std::string_view before = read_only_data.substr(0, end);
  return LeadingVersion(before.substr(before.rfind('(') + 1), kNumeric);
}

std::string VersionInCoreClrPath(std::string_view library) {
  return LeadingVersion(After(library, "/Microsoft.NETCore.App/"), kNumericWithLabel);
}

std::string VersionInCoreClrData(std::string_view data) {
  // The file version of 8.0.15 is 8.0.1525.16413: the patch number, then two digits of the year.
  const std::string version = LeadingVersion(After(data, "@(#)Version "), kNumeric);
  if (version.empty()) return {};
  // Before .NET 5, file versions went on from .NET Framework's.
  if (version.starts_with("4.")) return version.starts_with("4.700.") ? "3" : "2";
  const std::string_view from_minor = After(version, ".");
  return fmt::format("{}.{}.{}", os::LeadingNumber<int>(version),
                     os::LeadingNumber<int>(from_minor),
                     os::LeadingNumber<int>(After(from_minor, ".")) / 100);
}

int MajorVersion(RuntimeKind runtime, std::string_view version) {
  if (runtime == RuntimeKind::kHotSpot && version.starts_with("1.")) version.remove_prefix(2);
  return os::LeadingNumber<int>(version);
}

}  // namespace hotwick::attach
