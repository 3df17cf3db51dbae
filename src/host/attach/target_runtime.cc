#include "host/attach/target_runtime.h"

#include <algorithm>
#include <string_view>

#include "host/attach/target_version.h"
#include "host/os/elf_file.h"
#include "host/os/paths.h"
#include "host/os/target_root.h"

namespace hotwick::attach {
namespace {

constexpr int kOldestMajorVersion = 8;  // Of Java, and of .NET.
constexpr size_t kMaxVersionSectionBytes = size_t{16} << 20;
constexpr size_t kMaxExportNameBytes = size_t{1} << 20;

constexpr std::string_view kOpenJ9 =
    "runs OpenJ9, which is not supported; run the program on a HotSpot JVM, such as OpenJDK";
constexpr std::string_view kMono =
    "runs Mono, which is not supported; run the program on .NET 8 or later";
constexpr std::string_view kNativeAot =
    "is a .NET NativeAOT program, which has no runtime to attach to; publish it without "
    "PublishAot, or use a native profiler such as perf";
constexpr std::string_view kNativeImage =
    "is a GraalVM native image, which has no JVM to attach to; run the program on a JVM, or use a "
    "native profiler such as perf";
constexpr std::string_view kThirtyTwoBit =
    "is a 32-bit process, which is not supported; run the program on a 64-bit runtime";

FoundRuntime Refused(std::string_view why) { return {.refusal = std::string(why)}; }

// Only code counts: a tool that has mapped libjvm.so to read it is no JVM.
const os::Mapping* FindLibrary(const std::vector<os::Mapping>& mappings, std::string_view prefix) {
  const auto found = std::ranges::find_if(mappings, [&](const os::Mapping& mapping) {
    const std::string_view path = mapping.path;
    return mapping.executable && os::FileName(path).starts_with(prefix);
  });
  return found == mappings.end() ? nullptr : &*found;
}

std::optional<os::ElfFile> AsElf(Result<os::RegularFile> file) {
  return file ? os::ElfFile::From(std::move(*file)) : std::nullopt;
}

bool NamesDynamicSymbol(const os::ElfFile& elf, std::string_view name) {
  return elf.Section(".dynstr", kMaxExportNameBytes).find('\0' + std::string(name) + '\0') !=
         std::string_view::npos;
}

std::string OwnPath(pid_t pid, const std::string& mapped_path) {
  const auto root = os::TargetRoot::Of(pid);
  return root ? root->OwnPath(mapped_path) : mapped_path;
}

// Empty unless the JDK's `release` file says.
std::string JdkReleaseVersion(pid_t pid, const std::string& library) {
  constexpr size_t kMaxReleaseBytes = size_t{64} << 10;
  const auto root = os::TargetRoot::Of(pid);
  if (!root) return {};
  const auto release = root->ReadFile(JdkHome(library) + "/release", kMaxReleaseBytes);
  return release ? VersionInJdkRelease(*release) : std::string();
}

FoundRuntime DescribeHotSpot(pid_t pid, const os::Mapping& library) {
  FoundRuntime found{.kind = RuntimeKind::kHotSpot, .file = OwnPath(pid, library.path)};
  // After an upgrade, the files beside a deleted library describe its successor.
  if (!library.deleted) found.version = JdkReleaseVersion(pid, found.file);
  if (!found.version.empty()) return found;
  if (const auto elf = AsElf(os::OpenMappedFile(pid, library))) {
    found.version = VersionInHotSpotData(elf->Section(".rodata", kMaxVersionSectionBytes));
  }
  return found;
}

std::string CoreClrVersionIn(const os::ElfFile& elf) {
  return VersionInCoreClrData(elf.Section(".data", kMaxVersionSectionBytes));
}

FoundRuntime DescribeCoreClr(pid_t pid, const os::Mapping& library) {
  FoundRuntime found{.kind = RuntimeKind::kCoreClr,
                     .version = VersionInCoreClrPath(library.path),
                     .file = OwnPath(pid, library.path)};
  if (const auto elf = AsElf(os::OpenMappedFile(pid, library))) {
    // .NET's own build of Mono takes CoreCLR's file name.
    if (NamesDynamicSymbol(*elf, "monovm_initialize")) return Refused(kMono);
    if (found.version.empty()) found.version = CoreClrVersionIn(*elf);
  }
  return found;
}

std::optional<FoundRuntime> FindInExecutable(pid_t pid) {
  const auto elf = AsElf(os::OpenExecutable(pid));
  if (!elf) return std::nullopt;
  if (elf->HasSection(".svm_heap")) return Refused(kNativeImage);
  if (elf->HasSection("__managedcode") || NamesDynamicSymbol(*elf, "DotNetRuntimeDebugHeader")) {
    return Refused(kNativeAot);
  }
  if (NamesDynamicSymbol(*elf, "mono_jit_init")) return Refused(kMono);
  if (!NamesDynamicSymbol(*elf, "DotNetRuntimeInfo")) return std::nullopt;
  return FoundRuntime{.kind = RuntimeKind::kCoreClr,
                      .version = CoreClrVersionIn(*elf),
                      .file = OwnPath(pid, os::ExecutablePath(pid))};
}

std::optional<FoundRuntime> Recognise(pid_t pid, const std::vector<os::Mapping>& mappings) {
  // OpenJ9 has a libjvm.so too.
  if (FindLibrary(mappings, "libj9vm") != nullptr) return Refused(kOpenJ9);
  if (const auto* jvm = FindLibrary(mappings, "libjvm.so")) return DescribeHotSpot(pid, *jvm);
  if (const auto* clr = FindLibrary(mappings, "libcoreclr.so")) return DescribeCoreClr(pid, *clr);
  for (const char* mono : {"libmonosgen-", "libmonoboehm-", "libmonobdwgc-", "libmono-2"}) {
    if (FindLibrary(mappings, mono) != nullptr) return Refused(kMono);
  }
  return FindInExecutable(pid);
}

}  // namespace

std::optional<FoundRuntime> FindRuntime(pid_t pid, const std::vector<os::Mapping>& mappings) {
  if (mappings.empty()) return std::nullopt;
  auto found = Recognise(pid, mappings);
  if (!found || !found->refusal.empty()) return found;
  // Mappings are in order, and a 64-bit process has its stack far above 4 GB.
  if (mappings.back().end <= uint64_t{1} << 32) return Refused(kThirtyTwoBit);
  const int major = MajorVersion(found->kind, found->version);
  if (major != 0 && major < kOldestMajorVersion) {
    found->refusal =
        fmt::format("runs {0} {1}, which is too old; run the program on {0} {2} or later",
                    found->kind == RuntimeKind::kHotSpot ? "Java" : ".NET", found->version,
                    kOldestMajorVersion);
  }
  return found;
}

}  // namespace hotwick::attach
