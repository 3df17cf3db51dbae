#pragma once

// Hotwick.java keeps labels by Java's thread id. So they follow a virtual thread from carrier to
// carrier at no cost to the program, and a sample has only to learn which thread is mounted.

#include <array>
#include <atomic>
#include <cstdint>

#include "agent/signal/labels.h"
#include "wire/labels.h"

namespace hotwick::hotspot {

// Offsets in bytes; 0 for a field that this JVM lacks. Written before the hook is set.
struct ThreadIdLayout {
  uintptr_t owner_id, thread_object;  // In a JavaThread.
  bool has_handles;                   // Whether the second points to its oop.
  uintptr_t id;                       // In a java.lang.Thread.
  uintptr_t java_thread;              // The same, where no thread is virtual.
};

// Constant-initialised, and outlives every session.
struct JavaLabelState {
  using Pages = std::array<std::atomic<uintptr_t>, wire::JavaLabelPage::kPages>;

  ThreadIdLayout layout{};
  std::array<Pages, 16> copies{};  // One for each loaded copy of the class.
  std::atomic<uint32_t> copy_count = 0;
};

extern constinit JavaLabelState g_java_labels;
// Where a thread's control block has its JavaThread; 0 until that is known.
extern constinit std::atomic<uintptr_t> g_thread_slot;

// False if no page is there, or none any more.
bool ReadPage(agent::KernelRoute memory, uintptr_t address, wire::JavaLabelPage& page);
// Of the thread with that Java id.
void AddLabelsOfId(uint64_t id, agent::LabelText& text);
// The LabelHook.
void AddJavaLabels(uintptr_t thread_pointer, agent::LabelText& text);

}  // namespace hotwick::hotspot
