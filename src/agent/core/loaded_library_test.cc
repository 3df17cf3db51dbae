#include "agent/core/loaded_library.h"

#include <gtest/gtest.h>

#include <array>

namespace hotwick::agent {
namespace {

TEST(LoadedLibrary, FindsItsTablesWhereverItWasLinkedAndWhoeverLoadedIt) {
  // Old kernels and gVisor link their vDSO at the second.
  for (const uintptr_t linked : {uintptr_t{0}, uintptr_t{0xffff'ffff'ff70'0000}}) {
    for (const bool relocated : {false, true}) {
      std::array<Elf64_Dyn, 3> image{};
      const auto start = reinterpret_cast<uintptr_t>(image.data());
      image[0] = {DT_STRTAB, {(relocated ? start : linked) + 2 * sizeof(Elf64_Dyn)}};
      const std::array segments = {
          Elf64_Phdr{.p_type = PT_LOAD, .p_vaddr = linked, .p_memsz = sizeof(image)},
          Elf64_Phdr{.p_type = PT_DYNAMIC, .p_vaddr = linked}};
      const LoadedLibrary library(
          {.dlpi_addr = start - linked, .dlpi_phdr = segments.data(), .dlpi_phnum = 2});
      EXPECT_EQ(library.Table<Elf64_Dyn>(DT_STRTAB), &image[2]);
    }
  }
}

}  // namespace
}  // namespace hotwick::agent
