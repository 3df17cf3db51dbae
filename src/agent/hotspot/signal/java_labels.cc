#include "agent/hotspot/signal/java_labels.h"

#include <algorithm>

#include "agent/hotspot/signal/capture.h"
#include "unwind/registers.h"

namespace hotwick::hotspot {

constinit JavaLabelState g_java_labels;
constinit std::atomic<uintptr_t> g_thread_slot = 0;

namespace {

using agent::KernelRoute;
using wire::JavaLabelPage;

uintptr_t Load(KernelRoute memory, uintptr_t address) {
  uintptr_t word = 0;
  return memory.Read(address, &word, sizeof(word)) ? word : 0;
}

uintptr_t JavaThreadAt(KernelRoute memory, uintptr_t thread_pointer) {
  if (thread_pointer == unwind::ThreadPointer()) return CurrentJavaThread();
  const uintptr_t slot = g_thread_slot.load(std::memory_order_relaxed);
  const uintptr_t thread = slot == 0 ? 0 : Load(memory, thread_pointer + slot);
  return thread != 0 && IsJavaThreadType(Load(memory, thread)) ? thread : 0;
}

// Of the virtual thread, if one is mounted. 0 if it is not known.
uint64_t IdOf(KernelRoute memory, uintptr_t thread) {
  const ThreadIdLayout& layout = g_java_labels.layout;
  const bool own = thread == CurrentJavaThread();
  const auto field = [&](uintptr_t offset) {
    return own ? *reinterpret_cast<const uintptr_t*>(thread + offset)
               : Load(memory, thread + offset);
  };
  if (layout.owner_id != 0) return field(layout.owner_id);
  uintptr_t object = field(layout.thread_object);
  if (layout.has_handles && object != 0) object = Load(memory, object);
  if (object == 0) return 0;
  // A handle's reference is never compressed.
  if (const References& references = g_capture.chunks.references;
      g_capture.knows_chunks.load() && references.form != References::Form::kCompressed) {
    object = references.Follow(memory, object);
  }
  const std::array addresses{object + layout.id, object + layout.java_thread};
  std::array<uintptr_t, 2> words{};
  memory.ReadWords({addresses.data(), layout.java_thread != 0 ? 2U : 1U}, words.data());
  if (words[0] != 0 && (layout.java_thread == 0 || words[1] == thread)) return words[0];
  ++agent::g_labels.lost_samples;  // A collector is moving the object.
  return 0;
}

}  // namespace

bool ReadPage(KernelRoute memory, uintptr_t address, JavaLabelPage& page) {
  return address != 0 && memory.Read(address, &page, sizeof(page)) &&
         page.mark == JavaLabelPage::kMark;
}

void AddJavaLabels(uintptr_t thread_pointer, agent::LabelText& text) {
  const uintptr_t thread = JavaThreadAt(text.memory(), thread_pointer);
  const uint64_t id = thread == 0 ? 0 : IdOf(text.memory(), thread);
  if (id != 0) AddLabelsOfId(id, text);
}

void AddLabelsOfId(uint64_t id, agent::LabelText& text) {
  for (const auto& pages :
       std::span(g_java_labels.copies.data(), g_java_labels.copy_count.load())) {
    const uintptr_t address = pages[id / JavaLabelPage::kBlocks % pages.size()].load();
    JavaLabelPage page;
    if (!ReadPage(text.memory(), address, page)) continue;
    const size_t block =
        std::ranges::find(page.owners, id ^ JavaLabelPage::kOwnerMark) - page.owners.begin();
    if (block < page.owners.size()) {
      text.Add(address + sizeof(page) + block * sizeof(wire::ThreadLabels));
    }
  }
}

}  // namespace hotwick::hotspot
