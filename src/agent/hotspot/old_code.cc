#include "agent/hotspot/old_code.h"

#include <algorithm>

#include "agent/hotspot/code_cache.h"
#include "base/hash.h"
#include "base/pages.h"
#include "base/sort.h"

namespace hotwick::hotspot {
namespace {

uint64_t KeyOf(uintptr_t blob, uint32_t compile_id) {
  return base::Hash(blob, base::Hash(compile_id));
}

}  // namespace

void OldCode::AfterFlagWentOn(const Layout& layout, const unwind::Memory& process) {
  ListCode(layout, process, from_earlier_sessions_, old_);
}

void OldCode::BeforeFlagGoesOff(const Layout& layout, const unwind::Memory& process) {
  ListCode(layout, process, old_, from_earlier_sessions_);
}

void OldCode::EndSession() {
  all_ = false;
  if (!old_.empty()) base::DiscardPages(old_.data(), old_.size() * sizeof(uint64_t));
  old_.Clear();
}

bool OldCode::Has(uintptr_t blob, uint32_t compile_id) const {
  return all_ || std::ranges::binary_search(old_, KeyOf(blob, compile_id));
}

// Blobs that are no nmethods get a key too, which nobody asks for.
void OldCode::ListCode(const Layout& layout, const unwind::Memory& process, const Keys& except,
                       Keys& keys) {
  keys.Clear();
  CodeCache code(layout, process);
  code.ForEachBlob([&](uintptr_t blob) {
    const uint64_t key = KeyOf(blob, code.Get<uint32_t>(blob + layout.nmethod.compile_id));
    if (!std::ranges::binary_search(except, key)) (void)keys.Push(key);
  });
  base::HeapSort(keys);
}

}  // namespace hotwick::hotspot
