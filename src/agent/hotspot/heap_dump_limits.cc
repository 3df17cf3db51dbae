#include "agent/hotspot/heap_dump_limits.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "agent/core/process_memory.h"
#include "agent/hotspot/heap_size.h"
#include "agent/hotspot/jvm_lists.h"
#include "base/hash.h"

namespace hotwick::hotspot {
namespace {

constexpr uint64_t kBytesPerMb = 1'000'000;
// Shenandoah, and ZGC before JDK 16, find the objects to dump with a stack, and push all of an
// array's elements at once, at 8 bytes each. Old ZGC does not say what arrays there are.
constexpr uint64_t kMostElements = 3'000'000;
constexpr uint64_t kMostOldZBytes = 120 * kBytesPerMb;

bool LibraryHasText(void* library, std::string_view text) {
  struct Search {
    link_map* library;
    std::string_view text;
  } search{nullptr, text};
  if (dlinfo(library, RTLD_DI_LINKMAP, &search.library) != 0) return false;
  const auto look = [](dl_phdr_info* module, size_t, void* data) {
    const auto& [wanted, part] = *static_cast<const Search*>(data);
    if (module->dlpi_addr != wanted->l_addr) return 0;
    for (const Elf64_Phdr& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & (PF_R | PF_W)) != PF_R) continue;
      const auto* start = reinterpret_cast<const char*>(wanted->l_addr + segment.p_vaddr);
      if (memmem(start, segment.p_filesz, part.data(), part.size()) != nullptr) return 1;
    }
    return 0;
  };
  return dl_iterate_phdr(look, &search) != 0;
}

// Finds Shenandoah's large arrays, each of which starts a region. The program runs meanwhile, so
// all is read through the kernel, and the answer is an estimate.
class ShenandoahArrays {
 public:
  explicit ShenandoahArrays(const Jvm& jvm)
      : tables_(jvm.tables),
        layout_(ObjectLayout(jvm)),
        helper_(Offset("Klass", "_layout_helper")) {
    klass_base_ = memory_.Load(KlassEncoding("_base")).value_or(0);
    klass_shift_ = memory_.Load<uint8_t>(KlassEncoding("_shift")).value_or(0) % 64;
  }

  // The most references, not counting nulls, in any one.
  uint64_t Widest() const {
    constexpr uint32_t kStartsObject = 3;
    constexpr uint32_t kStartsPinnedObject = 5;
    const uintptr_t heap = Word(tables_.StaticAddress("Universe", "_collectedHeap").value_or(0));
    const auto regions = tables_.Offset("ShenandoahHeap", "_regions");
    const uintptr_t count = regions ? Word(heap + Offset("ShenandoahHeap", "_num_regions")) : 0;
    const uintptr_t state = Offset("ShenandoahHeapRegion", "_state");
    const uintptr_t bottom = Offset("ShenandoahHeapRegion", "_bottom");
    uint64_t widest = 0;
    for (uintptr_t index = 0; index < std::min<uintptr_t>(count, 1 << 20); ++index) {
      const uintptr_t region = Word(Word(heap + regions.value_or(0)) + index * sizeof(uintptr_t));
      const uint32_t kind = HalfWord(region + state);
      if (kind != kStartsObject && kind != kStartsPinnedObject) continue;
      widest = std::max(widest, References(Word(region + bottom)));
    }
    return widest;
  }

 private:
  uintptr_t Word(uintptr_t address) const { return memory_.Load(address).value_or(0); }
  uint32_t HalfWord(uintptr_t address) const { return memory_.Load<uint32_t>(address).value_or(0); }
  uintptr_t Offset(std::string_view type, std::string_view field) const {
    return tables_.Offset(type, field).value_or(0);
  }

  uintptr_t KlassEncoding(std::string_view part) const {
    base::Text<32> old_name;
    old_name.Append("_narrow_klass.").Append(part);
    auto address = tables_.StaticAddress("CompressedKlassPointers", part);
    if (!address) address = tables_.StaticAddress("CompressedKlassPointers", old_name.view());
    if (!address) address = tables_.StaticAddress("Universe", old_name.view());
    return address.value_or(0);
  }

  uintptr_t KlassOf(uintptr_t object) const {
    constexpr int kShiftInCompactHeader = 42;
    if (layout_.header_bytes == 16) return Word(object + 8);
    const uintptr_t narrow =
        layout_.header_bytes == 8 ? Word(object) >> kShiftInCompactHeader : HalfWord(object + 8);
    return klass_base_ + (narrow << klass_shift_);
  }

  uint64_t References(uintptr_t object) const {
    constexpr uint32_t kArrayOfObjects = 0x80;
    constexpr uint64_t kLooks = 1024;
    const uint32_t shape = HalfWord(KlassOf(object) + helper_);
    const uint64_t length = HalfWord(object + layout_.header_bytes);
    if (shape >> 24 != kArrayOfObjects || length <= kMostElements) return 0;
    const uintptr_t first = object + (shape >> 16 & 0xff);
    uint64_t filled = 0;
    for (uint64_t look = 0; look < kLooks; ++look) {
      if (HalfWord(first + base::Hash(look) % length * layout_.reference_bytes) != 0) ++filled;
    }
    return length * filled / kLooks;
  }

  const VmTables& tables_;
  const agent::ProcessMemory memory_;
  wire::JvmLayout layout_;
  uintptr_t helper_;
  uintptr_t klass_base_ = 0;
  uintptr_t klass_shift_ = 0;
};

}  // namespace

bool StreamsDumps(const Jvm& jvm) {
  // Vendors brought that to different updates of 11. Compressed dumps need it, so they tell.
  return jvm.java_version >= 15 || LibraryHasText(jvm.library, "allocate gzip compressor");
}

bool CollectsConcurrently(const Jvm& jvm) {
  return jvm.IsOn("UseZGC") || jvm.IsOn("UseShenandoahGC");
}

std::string_view WhatDumpMisses(const Jvm& jvm, JNIEnv* jni) {
  if (jvm.java_version < 19 || jvm.java_version > 21) return {};
  for (jclass type : AllClasses(jvm.jvmti, jni)) {
    jint status = 0;
    JvmtiOwned<char> signature(jvm.jvmti);
    jvm.jvmti->GetClassSignature(type, signature.out(), nullptr);
    if (View(signature) != "Ljava/lang/VirtualThread;") continue;
    jvm.jvmti->GetClassStatus(type, &status);
    if ((status & JVMTI_CLASS_STATUS_INITIALIZED) == 0) break;
    return "Before JDK 22 the heap walk misses the locals of waiting virtual threads, so what only "
           "they hold counts as garbage.";
  }
  return {};
}

wire::JvmLayout ObjectLayout(const Jvm& jvm) {
  wire::JvmLayout layout{.header_bytes = jvm.IsOn("UseCompressedClassPointers", true) ? 12U : 16U,
                         .reference_bytes = jvm.IsOn("UseCompressedOops") ? 4U : 8U,
                         .alignment = 8,
                         .java_version = static_cast<uint32_t>(jvm.java_version)};
  if (jvm.IsOn("UseCompactObjectHeaders")) layout.header_bytes = 8;
  // It has 32 bits or 64, and the low ones come first.
  if (const auto alignment = jvm.tables.BooleanFlag("ObjectAlignmentInBytes")) {
    std::memcpy(&layout.alignment, alignment->value, sizeof(layout.alignment));
  }
  return layout;
}

Clause WhyNotDump(const Jvm& jvm, uint64_t max_heap_bytes) {
  Clause why;
  const uint64_t used = ReadHeapSize(jvm).value_or(HeapSize{}).used;
  const bool old_z = jvm.IsOn("UseZGC") && jvm.java_version < 16 && kMostOldZBytes < max_heap_bytes;
  if (const uint64_t limit = old_z ? kMostOldZBytes : max_heap_bytes; used > limit) {
    why.Append("its heap holds ").AppendNumber(used / kBytesPerMb).Append(" MB, and the limit is ");
    why.AppendNumber(limit / kBytesPerMb).Append(" MB");
    why.Append(old_z ? " for this JVM's ZGC; run it on JDK 17 or later"
                     : "; look while it is smaller, or take a heap dump with jcmd");
  } else if (jvm.IsOn("UseShenandoahGC")) {
    const uint64_t widest = ShenandoahArrays(jvm).Widest();
    if (widest <= kMostElements) return why;
    why.Append("Shenandoah would need ").AppendNumber(widest * 8 / kBytesPerMb);
    why.Append(" MB more to list its widest array; look while that has under ");
    why.AppendNumber(kMostElements / 1'000'000)
        .Append(" million elements, or use another collector");
  }
  return why;
}

}  // namespace hotwick::hotspot
