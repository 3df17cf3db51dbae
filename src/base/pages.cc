#include "base/pages.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace hotwick::base {

void* AllocatePages(size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  // Huge pages would turn a sparsely used table into megabytes of the target's memory.
  madvise(pages, bytes, MADV_NOHUGEPAGE);
  return pages;
}

void PopulatePages(void* pages, size_t bytes) {
  constexpr int kPopulateWrite = 23;  // MADV_POPULATE_WRITE, which older headers lack.
  madvise(pages, bytes, kPopulateWrite);
}

void* ResizePages(void* pages, size_t old_bytes, size_t new_bytes) {
  if (pages == nullptr) return AllocatePages(new_bytes);
  void* moved = mremap(pages, old_bytes, new_bytes, MREMAP_MAYMOVE);
  return moved == MAP_FAILED ? nullptr : moved;
}

void FreePages(void* pages, size_t bytes) {
  if (pages != nullptr) munmap(pages, bytes);
}

// The kernel refuses pages that the program has locked with mlockall, and callers count on zeroes.
void DiscardPages(void* pages, size_t bytes) {
  if (madvise(pages, bytes, MADV_DONTNEED) == 0) return;
  syscall(SYS_munlock, pages, bytes);
  madvise(pages, bytes, MADV_DONTNEED);
}

void DiscardBytes(void* start, size_t bytes) {
  const size_t page = getauxval(AT_PAGESZ);
  const size_t head = std::min(bytes, -reinterpret_cast<uintptr_t>(start) % page);
  const size_t whole = (bytes - head) / page * page;
  char* pages = static_cast<char*>(start) + head;
  std::memset(start, 0, head);
  DiscardPages(pages, whole);
  std::memset(pages + whole, 0, bytes - head - whole);
}

}  // namespace hotwick::base
