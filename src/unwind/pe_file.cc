#include "unwind/pe_file.h"

#include <array>

namespace hotwick::unwind {
namespace {

constexpr uint16_t kDosMagic = 0x5a4d;  // "MZ"
constexpr uint32_t kPeMagic = 0x4550;   // "PE\0\0"
constexpr uint16_t kMagic32 = 0x10b;
constexpr uint16_t kMagic64 = 0x20b;
constexpr size_t kHeaderOffsetField = 0x3c;

// From the header's start.
constexpr size_t kSectionCountField = 6;
constexpr size_t kOptionalSizeField = 20;
constexpr size_t kOptionalHeader = 24;
constexpr size_t kImageSizeField = kOptionalHeader + 56;
constexpr size_t kDirectories32 = kOptionalHeader + 96;
constexpr size_t kDirectories64 = kOptionalHeader + 112;

}  // namespace

struct PeFile::Section {
  std::array<char, 8> name;
  uint32_t size;
  uint32_t address;
  uint32_t file_size;
  uint32_t file_offset;
  std::array<uint32_t, 4> rest;
};

std::optional<PeFile> PeFile::At(const Memory& memory, uintptr_t base) {
  if (memory.Load<uint16_t>(base) != kDosMagic) return std::nullopt;
  const uintptr_t header = base + memory.Load<uint32_t>(base + kHeaderOffsetField).value_or(0);
  const uint16_t magic = memory.Load<uint16_t>(header + kOptionalHeader).value_or(0);
  if (memory.Load<uint32_t>(header) != kPeMagic || (magic != kMagic32 && magic != kMagic64)) {
    return std::nullopt;
  }
  return PeFile(memory, header, header + (magic == kMagic32 ? kDirectories32 : kDirectories64));
}

uint32_t PeFile::image_size() const {
  return memory_->Load<uint32_t>(header_ + kImageSizeField).value_or(0);
}

PeFile::Directory PeFile::DirectoryAt(size_t index) const {
  return memory_->Load<Directory>(directories_ + index * sizeof(Directory)).value_or(Directory{});
}

uint32_t PeFile::FileOffsetOf(uint32_t address) const {
  const size_t count = memory_->Load<uint16_t>(header_ + kSectionCountField).value_or(0);
  for (size_t index = 0; index < count; ++index) {
    const Section section = SectionAt(index);
    const uint32_t offset = address - section.address;
    if (offset < section.file_size) return section.file_offset + offset;
  }
  return 0;
}

uint32_t PeFile::first_section_shift() const {
  const Section section = SectionAt(0);
  return section.address - section.file_offset;
}

PeFile::Section PeFile::SectionAt(size_t index) const {
  const uintptr_t first =
      header_ + kOptionalHeader + memory_->Load<uint16_t>(header_ + kOptionalSizeField).value_or(0);
  return memory_->Load<Section>(first + index * sizeof(Section)).value_or(Section{});
}

}  // namespace hotwick::unwind
