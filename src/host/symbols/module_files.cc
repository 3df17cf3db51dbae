#include "host/symbols/module_files.h"

#include <elf.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <filesystem>
#include <string_view>

#include "host/os/digits.h"
#include "host/os/paths.h"
#include "host/os/process.h"

namespace hotwick::symbols {
namespace {

constexpr std::string_view kDebugFolder = "/usr/lib/debug";
constexpr off_t kMaxChecksummedBytes = off_t{512} << 20;
constexpr size_t kMaxMappingsTried = 64;

// An empty `build_id` accepts any build.
std::optional<os::ElfFile> IfOfBuild(Result<os::RegularFile> file, const std::string& build_id) {
  auto elf = file ? os::ElfFile::From(std::move(*file)) : std::nullopt;
  if (elf && !build_id.empty() && elf->BuildId() != build_id) return std::nullopt;
  return elf;
}

// The loader's name for a file may be relative, or a link such as libz.so.1 to libz.so.1.3.
bool MayBeMappingOf(const os::Mapping& mapping, const ModuleIdentity& module) {
  std::string_view named = module.path;
  if (!module.build_id.empty()) {
    return mapping.deleted || os::FileName(mapping.path).starts_with(os::FileName(named));
  }
  // With no build id to check afterwards, all of the path has to agree.
  if (named.starts_with("./")) named.remove_prefix(2);
  const std::string tail = (named.starts_with('/') ? "" : "/") + std::string(named);
  return mapping.path.ends_with(tail) || mapping.path.find(tail + '.') != std::string::npos;
}

std::vector<os::Mapping> PossibleMappings(const os::TargetRoot& root,
                                          const ModuleIdentity& module) {
  auto mappings = os::ReadMappings(module.pid);
  if (!mappings) return {};
  std::vector<os::Mapping> possible;
  for (os::Mapping& mapping : *mappings) {
    if (!mapping.executable || !MayBeMappingOf(mapping, module)) continue;
    if (root.OwnPath(mapping.path) == module.path) return {mapping};
    if (possible.size() < kMaxMappingsTried) possible.push_back(std::move(mapping));
  }
  return possible;
}

std::optional<os::ElfFile> OpenLoadedFile(const os::TargetRoot& root,
                                          const ModuleIdentity& module) {
  if (!module.build_id.empty()) {
    if (auto elf = IfOfBuild(root.OpenFile(module.path), module.build_id)) return elf;
  }
  // The file has been deleted or replaced, or only the process's mappings can tell.
  const std::vector<os::Mapping> mappings = PossibleMappings(root, module);
  if (module.build_id.empty() && mappings.size() != 1) {
    const bool has_doubt = std::ranges::any_of(mappings, &os::Mapping::deleted);
    return has_doubt ? std::nullopt : IfOfBuild(root.OpenFile(module.path), "");
  }
  for (const os::Mapping& mapping : mappings) {
    if (auto elf = IfOfBuild(os::OpenMappedFile(module.pid, mapping), module.build_id)) return elf;
  }
  return std::nullopt;
}

bool HasChecksum(const os::RegularFile& file, uint32_t expected) {
  if (file.status.st_size > kMaxChecksummedBytes) return false;
  std::array<Bytef, 65536> chunk;
  uLong checksum = 0;
  for (off_t at = 0; at < file.status.st_size;) {
    const ssize_t count = pread(file.fd.get(), chunk.data(), chunk.size(), at);
    if (count <= 0) return false;
    checksum = crc32_z(checksum, chunk.data(), count);
    at += count;
  }
  return checksum == expected;
}

// .gnu_debuglink holds a file name and, in its last four bytes, that file's CRC-32.
std::optional<os::ElfFile> FollowDebugLink(const os::TargetRoot& root, const os::ElfFile& loaded,
                                           const std::string& path, const std::string& build_id,
                                           std::string_view section) {
  const std::string_view link = loaded.Section(".gnu_debuglink", PATH_MAX);
  uint32_t checksum = 0;
  if (link.size() <= sizeof(checksum)) return std::nullopt;
  std::memcpy(&checksum, link.data() + link.size() - sizeof(checksum), sizeof(checksum));
  const std::string_view name = link.substr(0, link.find('\0'));
  const std::string folder = os::FolderOf(path);
  for (const std::string& place :
       {folder, folder + ".debug/", std::string(kDebugFolder) + folder}) {
    auto elf = IfOfBuild(root.OpenFile(place + std::string(name)), build_id);
    if (!elf || !elf->HasSection(section)) continue;
    if (!build_id.empty() || HasChecksum(elf->file(), checksum)) return elf;
  }
  return std::nullopt;
}

std::string PathOfBuild(std::string_view build_id) {
  return fmt::format("{}/.build-id/{}/{}.debug", kDebugFolder, build_id.substr(0, 2),
                     build_id.substr(2));
}

// One that has `section`.
std::optional<os::ElfFile> OpenDebugFile(const os::TargetRoot& root, const ModuleIdentity& module,
                                         const std::optional<os::ElfFile>& loaded,
                                         std::string_view section) {
  const std::string build_id = loaded ? loaded->BuildId() : module.build_id;
  if (build_id.size() > 2) {
    auto elf = IfOfBuild(root.OpenFile(PathOfBuild(build_id)), build_id);
    if (elf && elf->HasSection(section)) return elf;
  }
  return loaded ? FollowDebugLink(root, *loaded, module.path, build_id, section) : std::nullopt;
}

}  // namespace

std::vector<os::ElfFile> FindModuleFiles(const os::TargetRoot& root, const ModuleIdentity& module) {
  std::vector<os::ElfFile> files;
  auto loaded = OpenLoadedFile(root, module);
  if (!loaded || !loaded->HasSection(".symtab")) {
    if (auto debug = OpenDebugFile(root, module, loaded, ".symtab"))
      files.push_back(std::move(*debug));
  }
  if (loaded) files.push_back(std::move(*loaded));
  return files;
}

std::optional<os::ElfFile> FindDwarfFile(const os::TargetRoot& root, const std::string& path,
                                         const std::string& build_id) {
  constexpr std::string_view kLines = ".debug_line";
  if (build_id.empty()) return std::nullopt;
  auto loaded = IfOfBuild(root.OpenFile(path), build_id);
  if (loaded && loaded->HasSection(kLines)) return loaded;
  return OpenDebugFile(root, {.path = path, .build_id = build_id}, loaded, kLines);
}

// .gnu_debugaltlink holds a path and then a build id.
std::optional<os::ElfFile> FindSharedDwarfFile(const os::ElfFile& file) {
  const std::string_view link = file.Section(".gnu_debugaltlink", PATH_MAX);
  const size_t end = link.find('\0');
  const auto root = os::TargetRoot::At("/");
  if (!root || end == std::string_view::npos || link.size() < end + 3) return std::nullopt;
  const std::string build_id = os::Hex(link.substr(end + 1));
  if (auto elf = IfOfBuild(root->OpenFile(PathOfBuild(build_id)), build_id)) return elf;
  std::error_code failure;
  const auto own = std::filesystem::read_symlink(os::PathOfFd(file.file().fd.get()), failure);
  return IfOfBuild(root->OpenFile(own.parent_path() / link.substr(0, end)), build_id);
}

std::optional<os::ElfFile> ElfFromBytes(std::string_view image) {
  os::RegularFile copy{.fd = os::Fd(memfd_create("elf", MFD_CLOEXEC))};
  if (!copy.fd || !os::WriteAll(copy.fd.get(), image, "memory") ||
      fstat(copy.fd.get(), &copy.status) != 0) {
    return std::nullopt;
  }
  return os::ElfFile::From(std::move(copy));
}

std::optional<os::ElfFile> OpenVdso(const std::string& build_id) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number.
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) return std::nullopt;
  // The section headers come last.
  const std::string_view image(reinterpret_cast<const char*>(header),
                               header->e_shoff + size_t{header->e_shnum} * header->e_shentsize);
  auto elf = ElfFromBytes(image);
  if (elf && !build_id.empty() && elf->BuildId() != build_id) return std::nullopt;
  return elf;
}

}  // namespace hotwick::symbols
