#include "agent/core/modules.h"

#include <sys/auxv.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <span>

#include "agent/core/musl.h"
#include "agent/core/shortfalls.h"
#include "base/sort.h"

namespace hotwick::agent {
namespace {

constexpr std::string_view kVdso = "[vdso]";

std::string_view BuildIdIn(const char* notes, size_t size) {
  const auto padded = [](size_t bytes) { return (bytes + 3) & ~size_t{3}; };
  for (size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= size;) {
    ElfW(Nhdr) note;
    std::memcpy(&note, notes + offset, sizeof(note));
    const char* owner = notes + offset + sizeof(note);
    offset += sizeof(note) + padded(note.n_namesz) + padded(note.n_descsz);
    if (offset <= size && note.n_type == NT_GNU_BUILD_ID &&
        note.n_descsz <= Modules::kMaxBuildIdBytes && note.n_namesz == 4 &&
        std::memcmp(owner, "GNU", 4) == 0) {
      return {owner + 4, note.n_descsz};
    }
  }
  return {};
}

std::string_view PathOf(const dl_phdr_info& file) {
  if (file.dlpi_addr != 0 && file.dlpi_addr == getauxval(AT_SYSINFO_EHDR)) return kVdso;
  const bool is_program = file.dlpi_name == nullptr || file.dlpi_name[0] == '\0';
  return is_program ? "/proc/self/exe" : file.dlpi_name;
}

}  // namespace

bool Modules::Refresh() {
  LoaderCounts now;
  dl_iterate_phdr(
      [](dl_phdr_info* file, size_t, void* counts) {
        *static_cast<LoaderCounts*>(counts) = {file->dlpi_adds, file->dlpi_subs};
        return 1;
      },
      &now);
  const bool unloaded = now.unloads != counts_.unloads;
  if (!unloaded && now.loads == counts_.loads && !modules_.empty()) return false;
  counts_ = now;
  last_found_ = {};
  modules_.Clear();
  text_.Clear();
  dl_iterate_phdr(
      [](dl_phdr_info* file, size_t, void* self) {
        static_cast<Modules*>(self)->Add(*file);
        return 0;
      },
      this);
  base::HeapSort(modules_,
                 [](const Module& a, const Module& b) { return a.code_start < b.code_start; });
  return unloaded;
}

// The loader's lock is held, so the file's headers can be read directly.
void Modules::Add(const dl_phdr_info& file) {
  Module module{.start = UINTPTR_MAX,
                .code_start = UINTPTR_MAX,
                .bias = file.dlpi_addr,
                .text_start = static_cast<uint32_t>(text_.size()),
                .is_musl = IsMusl(file)};
  const std::span segments(file.dlpi_phdr, file.dlpi_phnum);
  const auto is_mapped = [&](const ElfW(Phdr) & part) {
    return std::any_of(segments.begin(), segments.end(), [&](const ElfW(Phdr) & load) {
      return load.p_type == PT_LOAD && load.p_vaddr <= part.p_vaddr &&
             part.p_vaddr + part.p_filesz <= load.p_vaddr + load.p_filesz;
    });
  };
  std::string_view build_id;
  for (const ElfW(Phdr) & segment : segments) {
    const uintptr_t start = file.dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_GNU_EH_FRAME) module.eh_frame_table = start;
    if (segment.p_type == PT_NOTE && build_id.empty() && is_mapped(segment)) {
      build_id = BuildIdIn(reinterpret_cast<const char*>(start), segment.p_filesz);
    }
    if (segment.p_type != PT_LOAD) continue;
    module.start = std::min(module.start, start);
    module.end = std::max(module.end, start + segment.p_memsz);
    if ((segment.p_flags & PF_X) != 0) {
      module.code_start = std::min(module.code_start, start);
      module.code_end = std::max(module.code_end, start + segment.p_memsz);
    }
  }
  module.build_id_size = static_cast<uint32_t>(build_id.size());
  if (module.code_end == 0) return;
  if (!text_.Append(build_id) || !text_.Append(PathOf(file)) || !text_.Push('\0') ||
      !modules_.Push(module)) {
    ReportShortfall(Shortfall::kLibraries);
  }
}

Modules::Stretch Modules::StretchAround(uintptr_t address) {
  Module* after =
      std::upper_bound(modules_.begin(), modules_.end(), address,
                       [](uintptr_t at, const Module& module) { return at < module.code_start; });
  Module* before = after == modules_.begin() ? nullptr : after - 1;
  if (before != nullptr && address < before->code_end) {
    return {before->code_start, before->code_end, before};
  }
  return {before == nullptr ? 0 : before->code_end,
          after == modules_.end() ? UINTPTR_MAX : after->code_start, nullptr};
}

wire::ModuleId Modules::IdOf(Module& module, Names& names) const {
  if (module.id != wire::ModuleId::kNone) return module.id;
  PathBuffer buffer;
  return module.id = names.Module(RealPathOf(module, buffer), BuildIdOf(module));
}

// The loader's name for a file may be relative, or a link.
std::string_view Modules::RealPathOf(const Module& module, PathBuffer& buffer) const {
  const char* path = &text_[module.text_start + module.build_id_size];
  return path != kVdso && realpath(path, buffer.data()) != nullptr ? buffer.data() : path;
}

}  // namespace hotwick::agent
