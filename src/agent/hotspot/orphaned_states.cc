#include "agent/hotspot/orphaned_states.h"

#include <array>
#include <atomic>
#include <optional>

#include "agent/core/process_memory.h"

namespace hotwick::hotspot {
namespace {

// The start of a JvmtiThreadState in JDK 21, which the tables do not describe.
struct State {
  uintptr_t thread;
  uintptr_t saved_thread;
  uintptr_t object_handle;
  std::array<uintptr_t, 9> others;
  uintptr_t next;
  uintptr_t previous;
};

struct Node {
  uintptr_t address;
  State state;
};

struct Direction {
  uintptr_t State::*onward;
  uintptr_t State::*back;
};

// Other threads' states come and go meanwhile, so all is read through the kernel.
class StateList {
 public:
  explicit StateList(uintptr_t thread_bytes) : thread_bytes_(thread_bytes) {}

  void DisownOrphans(uintptr_t own_thread) const {
    const auto own = StateOf(own_thread);
    if (!own) return;
    Sweep(own->address, {&State::next, &State::previous});
    Sweep(own->address, {&State::previous, &State::next});
  }

 private:
  std::optional<Node> NodeAt(uintptr_t address) const {
    if (address <= UINT16_MAX || address % alignof(State) != 0) return std::nullopt;
    const auto state = memory_.Load<State>(address);
    return state ? std::optional(Node{address, *state}) : std::nullopt;
  }

  // The one that the JavaThread points to.
  std::optional<Node> StateOf(uintptr_t thread) const {
    for (uintptr_t field = thread; field < thread + thread_bytes_; field += sizeof(uintptr_t)) {
      const auto node = NodeAt(memory_.Load(field).value_or(0));
      if (node && node->state.thread == thread && node->state.saved_thread == 0 &&
          memory_.Load(node->state.object_handle)) {
        return node;
      }
    }
    return std::nullopt;
  }

  // Nothing at the end, or if the neighbour does not point back.
  std::optional<Node> Step(const Node& from, Direction direction) const {
    const auto next = NodeAt(from.state.*direction.onward);
    return next && next->state.*direction.back == from.address ? next : std::nullopt;
  }

  // It starts again when a state is freed under it, which takes both of that one's links.
  void Sweep(uintptr_t start, Direction direction) const {
    constexpr int kAttempts = 8;
    int steps_left = 1 << 18;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      for (auto at = NodeAt(start); at && steps_left-- > 0; at = Step(*at, direction)) {
        if (IsOrphan(*at)) std::atomic_ref(reinterpret_cast<State*>(at->address)->thread).store(0);
        if (at->state.*direction.onward == 0 && at->state.*direction.back != 0) return;
      }
    }
  }

  // The JVM frees only the state that a thread points to, so this one is there for good.
  bool IsOrphan(const Node& node) const {
    const uintptr_t thread = node.state.thread;
    if (thread == 0 || memory_.Load(node.state.object_handle) != 0) return false;
    const auto second = StateOf(thread);
    if (!second || memory_.Load(second->state.object_handle).value_or(0) == 0) return false;
    // Its thread may have ended since it was read, and another have taken that one's address.
    const auto again = NodeAt(node.address);
    return again && again->state.thread == thread &&
           again->state.object_handle == node.state.object_handle;
  }

  const agent::ProcessMemory memory_;
  const uintptr_t thread_bytes_;
};

}  // namespace

void DisownOrphanedStates(const Jvm& jvm) {
  const uintptr_t thread = jvm.release().OrphansThreadStates() ? CurrentJavaThread() : 0;
  if (thread != 0) StateList(jvm.tables.Size("JavaThread").value_or(0)).DisownOrphans(thread);
}

}  // namespace hotwick::hotspot
