#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "host/os/target_root.h"

struct Elf;

namespace hotwick::os {

// A 64-bit little-endian ELF file that nobody vouches for. Its parts are copied when they are asked
// for, and never mapped, since a mapped file that shrinks raises SIGBUS.
class ElfFile {
 public:
  // Nothing if it is not such a file.
  static std::optional<ElfFile> From(RegularFile file);

  // Lower-case hex, or empty.
  std::string BuildId() const;

  bool HasSection(std::string_view name) const;

  // The bytes live as long as this object, and may be unaligned. Empty for a section that is
  // absent, compressed, damaged or larger than `limit`.
  std::string_view Section(std::string_view name, size_t limit) const;

  // What its header claims; 0 if it is absent, compressed or not within the file.
  size_t SizeOf(std::string_view name) const;
  // That many bytes, which outlive this object. Empty if they cannot all be read.
  std::string Copy(std::string_view name) const;
  // Of all sections whose names begin so, once they are decompressed.
  uint64_t InflatedSizeOf(std::string_view prefix) const;

  const RegularFile& file() const { return file_; }
  Elf* handle() const { return elf_.get(); }  // For libdw.

 private:
  using Handle = std::unique_ptr<Elf, int (*)(Elf*)>;

  ElfFile(RegularFile file, Handle elf) : file_(std::move(file)), elf_(std::move(elf)) {}

  RegularFile file_;
  Handle elf_;
};

}  // namespace hotwick::os
