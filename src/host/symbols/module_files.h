#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/os/elf_file.h"
#include "host/os/target_root.h"

namespace hotwick::symbols {

// A file that a process has loaded, as the process describes it.
struct ModuleIdentity {
  pid_t pid = 0;
  std::string path;
  std::string build_id;  // Empty if it has none.
};

// The files that may hold the module's symbols, best first. None is of another build.
std::vector<os::ElfFile> FindModuleFiles(const os::TargetRoot& root, const ModuleIdentity& module);

// The file with the DWARF of exactly this build: the one at `path`, or a separate debug file.
std::optional<os::ElfFile> FindDwarfFile(const os::TargetRoot& root, const std::string& path,
                                         const std::string& build_id);

// The file on this machine to which dwz has moved the DWARF that `file` has in common with others.
std::optional<os::ElfFile> FindSharedDwarfFile(const os::ElfFile& file);

std::optional<os::ElfFile> ElfFromBytes(std::string_view image);

// Our own vdso, which the kernel gives every process, unless `build_id` says otherwise.
std::optional<os::ElfFile> OpenVdso(const std::string& build_id);

}  // namespace hotwick::symbols
