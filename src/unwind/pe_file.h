#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "unwind/memory.h"

namespace hotwick::unwind {

// The headers of a PE file in memory. Its addresses count from its base. What cannot be read is 0.
class PeFile {
 public:
  static constexpr size_t kExportTable = 0;
  static constexpr size_t kExceptionTable = 3;
  static constexpr size_t kCliHeader = 14;

  struct Directory {
    uint32_t address;
    uint32_t size;
  };

  // `memory` outlives the result.
  static std::optional<PeFile> At(const Memory& memory, uintptr_t base);

  uint32_t image_size() const;
  Directory DirectoryAt(size_t index) const;
  uint32_t FileOffsetOf(uint32_t address) const;
  // How much farther from the base the first section lies in an image than in the file.
  uint32_t first_section_shift() const;

 private:
  struct Section;

  PeFile(const Memory& memory, uintptr_t header, uintptr_t directories)
      : memory_(&memory), header_(header), directories_(directories) {}

  Section SectionAt(size_t index) const;

  const Memory* memory_;
  uintptr_t header_;
  uintptr_t directories_;
};

}  // namespace hotwick::unwind
