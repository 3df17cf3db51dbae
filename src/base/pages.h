#pragma once

#include <cstddef>

namespace hotwick::base {

// The smallest. Some arm64 kernels have pages of 16 or 64 KB.
inline constexpr size_t kPageSize = 4096;

// Zeroed memory straight from the kernel: freeing it really returns it, and the target's malloc
// is never involved. Null when there is none.
void* AllocatePages(size_t bytes);
// For pages that will all be used: one call costs less than their faults, of which a page that is
// read before it is written takes two. Does nothing before Linux 5.14.
void PopulatePages(void* pages, size_t bytes);
// Keeps the content, and leaves `pages` valid on failure.
void* ResizePages(void* pages, size_t old_bytes, size_t new_bytes);
void FreePages(void* pages, size_t bytes);
// Keeps the addresses valid but gives the memory back; it reads as zeroes afterwards. So does the
// rest of the last page, so this is for what AllocatePages gave.
void DiscardPages(void* pages, size_t bytes);
// The same for memory that may share its pages.
void DiscardBytes(void* start, size_t bytes);

// The base of whatever the agent makes with `new`, which then gives null rather than throwing.
class PageAllocated {
 public:
  static void* operator new(size_t bytes) noexcept {  // NOLINT(misc-new-delete-overloads)
    return AllocatePages(bytes);
  }
  static void operator delete(void* object, size_t bytes) { FreePages(object, bytes); }
};

}  // namespace hotwick::base
