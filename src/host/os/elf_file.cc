#include "host/os/elf_file.h"

#include <gelf.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "host/os/digits.h"

namespace hotwick::os {
namespace {

constexpr size_t kMaxSections = 4096;
constexpr size_t kMaxSegments = 64;
constexpr size_t kMaxSectionNameBytes = size_t{1} << 20;
constexpr size_t kMaxNoteBytes = size_t{16} << 10;
constexpr size_t kMaxBuildIdBytes = 64;

// libelf allocates for every section that a header claims, so the claim is checked first. A count
// of zero beside a table means that the real count, of any size, stands elsewhere.
bool HasModestHeader(int fd) {
  Elf64_Ehdr header{};
  return pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
         std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
         header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB &&
         header.e_phnum <= kMaxSegments && header.e_shnum <= kMaxSections &&
         (header.e_shnum != 0 || header.e_shoff == 0);
}

std::string_view BytesOf(Elf_Scn* section, size_t limit) {
  GElf_Shdr header;
  if (gelf_getshdr(section, &header) == nullptr || header.sh_size > limit ||
      (header.sh_flags & SHF_COMPRESSED) != 0) {
    return {};
  }
  const Elf_Data* data = elf_rawdata(section, nullptr);
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const char*>(data->d_buf), data->d_size};
}

std::string_view SectionNames(Elf* elf) {
  size_t index = 0;
  if (elf_getshdrstrndx(elf, &index) != 0) return {};
  return BytesOf(elf_getscn(elf, index), kMaxSectionNameBytes);
}

Elf_Scn* FindSection(Elf* elf, std::string_view name) {
  const std::string_view names = SectionNames(elf);
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_name >= names.size()) continue;
    const std::string_view found = names.substr(header.sh_name, name.size() + 1);
    if (found.starts_with(name) && found.ends_with('\0') && found != name) return section;
  }
  return nullptr;
}

std::string BuildIdAt(Elf* elf, uint64_t file_offset, size_t size, uint64_t alignment) {
  if (size > kMaxNoteBytes) return {};
  Elf_Data* notes = elf_getdata_rawchunk(elf, static_cast<int64_t>(file_offset), size,
                                         alignment == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
  GElf_Nhdr note;
  size_t name_at = 0;
  size_t value_at = 0;
  for (size_t at = 0; (at = gelf_getnote(notes, at, &note, &name_at, &value_at)) != 0;) {
    const auto* bytes = static_cast<const char*>(notes->d_buf);
    if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof(ELF_NOTE_GNU) ||
        note.n_descsz > kMaxBuildIdBytes ||
        std::memcmp(bytes + name_at, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) != 0) {
      continue;
    }
    return Hex({bytes + value_at, note.n_descsz});
  }
  return {};
}

}  // namespace

std::optional<ElfFile> ElfFile::From(RegularFile file) {
  static const bool kLibraryReady = elf_version(EV_CURRENT) != EV_NONE;
  if (!kLibraryReady || !HasModestHeader(file.fd.get())) return std::nullopt;
  Handle elf(elf_begin(file.fd.get(), ELF_C_READ, nullptr), elf_end);
  size_t sections = 0;
  // The count again, as libelf saw it: the file may have changed in between.
  if (!elf || elf_getshdrnum(elf.get(), &sections) != 0 || sections > kMaxSections) {
    return std::nullopt;
  }
  return ElfFile(std::move(file), std::move(elf));
}

std::string ElfFile::BuildId() const {
  // The section comes first, because a separate debug file keeps stale program headers.
  GElf_Shdr section;
  if (gelf_getshdr(FindSection(elf_.get(), ".note.gnu.build-id"), &section) != nullptr) {
    return BuildIdAt(elf_.get(), section.sh_offset, section.sh_size, section.sh_addralign);
  }
  size_t segments = 0;
  if (elf_getphdrnum(elf_.get(), &segments) != 0 || segments > kMaxSegments) return {};
  for (size_t i = 0; i < segments; ++i) {
    GElf_Phdr segment;
    if (gelf_getphdr(elf_.get(), static_cast<int>(i), &segment) == nullptr) break;
    if (segment.p_type != PT_NOTE) continue;
    std::string id = BuildIdAt(elf_.get(), segment.p_offset, segment.p_filesz, segment.p_align);
    if (!id.empty()) return id;
  }
  return {};
}

size_t ElfFile::SizeOf(std::string_view name) const {
  const auto file_size = static_cast<uint64_t>(file_.status.st_size);
  GElf_Shdr header;
  if (gelf_getshdr(FindSection(elf_.get(), name), &header) == nullptr ||
      header.sh_type == SHT_NOBITS || (header.sh_flags & SHF_COMPRESSED) != 0 ||
      header.sh_size > file_size - std::min(file_size, header.sh_offset)) {
    return 0;
  }
  return header.sh_size;
}

std::string ElfFile::Copy(std::string_view name) const {
  std::string bytes(SizeOf(name), '\0');
  GElf_Shdr header;
  if (gelf_getshdr(FindSection(elf_.get(), name), &header) == nullptr ||
      pread(file_.fd.get(), bytes.data(), bytes.size(), static_cast<off_t>(header.sh_offset)) !=
          std::ssize(bytes)) {
    return {};
  }
  return bytes;
}

uint64_t ElfFile::InflatedSizeOf(std::string_view prefix) const {
  // So that the sum fits.
  constexpr uint64_t kLargest = uint64_t{1} << 48;
  const std::string_view names = SectionNames(elf_.get());
  uint64_t total = 0;
  for (Elf_Scn* section = elf_nextscn(elf_.get(), nullptr); section != nullptr;
       section = elf_nextscn(elf_.get(), section)) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_name >= names.size() ||
        !names.substr(header.sh_name).starts_with(prefix)) {
      continue;
    }
    Elf64_Chdr packed{};
    if ((header.sh_flags & SHF_COMPRESSED) != 0 &&
        pread(file_.fd.get(), &packed, sizeof(packed), static_cast<off_t>(header.sh_offset)) < 0) {
      continue;
    }
    total += std::min(std::max(header.sh_size, packed.ch_size), kLargest);
  }
  return total;
}

bool ElfFile::HasSection(std::string_view name) const {
  return FindSection(elf_.get(), name) != nullptr;
}

std::string_view ElfFile::Section(std::string_view name, size_t limit) const {
  return BytesOf(FindSection(elf_.get(), name), limit);
}

}  // namespace hotwick::os
