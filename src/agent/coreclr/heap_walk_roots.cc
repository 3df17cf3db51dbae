#include "agent/coreclr/heap_walk_roots.h"

#include <cstring>

#include "agent/core/shortfalls.h"

namespace hotwick::agent::coreclr {
namespace {

struct [[gnu::packed]] RootEdge {
  enum Kind : uint8_t { kStack = 0, kFinalizer = 1, kHandle = 2 };
  static constexpr uint32_t kWeak = 2;

  uintptr_t object;
  uint8_t kind;
  uint32_t flags;
  uintptr_t id;  // The method, for one on a stack.
};

struct DependentHandle {
  uintptr_t key;
  uintptr_t value;
  uintptr_t id;
};

// A bulk event has its index, its count and the runtime's id, and then its items.
template <typename Item, typename Visit>
void ForEachItem(std::string_view payload, Visit visit) {
  constexpr size_t kHeaderBytes = 10;
  for (size_t at = kHeaderBytes; at + sizeof(Item) <= payload.size(); at += sizeof(Item)) {
    Item item;
    std::memcpy(&item, payload.data() + at, sizeof(item));
    visit(item);
  }
}

}  // namespace

DumpedRoots::DumpedRoots(const WalkTools& tools)
    : tools_(tools),
      handle_(tools.output.NewLabel("GC handle")),
      dependent_handle_(tools.output.NewLabel("dependent handle")),
      finalizer_queue_(tools.output.NewLabel("finalizer queue")),
      runtime_(tools.output.NewLabel("the runtime")),
      thread_(tools.output.NewLabel("local in a thread")) {}

void DumpedRoots::WriteRoots(std::string_view payload) {
  using wire::ClrHolder;
  WalkOutput& output = tools_.output;
  ForEachItem<RootEdge>(payload, [&](const RootEdge& root) {
    if (root.object == 0 || (root.flags & RootEdge::kWeak) != 0) return;
    if (root.kind == RootEdge::kStack) {
      output.AddRoot(root.object, LabelOfLocal(root.id), ClrHolder::kLocal);
    } else if (root.kind == RootEdge::kFinalizer) {
      output.AddRoot(root.object, finalizer_queue_, ClrHolder::kFinalizerQueue);
    } else if (root.kind == RootEdge::kHandle) {
      output.AddRoot(root.object, handle_, ClrHolder::kHandle);
    } else {
      output.AddRoot(root.object, runtime_, ClrHolder::kRuntime);
    }
  });
}

void DumpedRoots::WriteDependentHandles(std::string_view payload) {
  ForEachItem<DependentHandle>(payload, [&](const DependentHandle& handle) {
    if (handle.key == 0 || handle.value == 0) return;
    tools_.output.AddReferenceFrom(handle.key, handle.value, dependent_handle_);
  });
}

// A method can be unloaded once it has returned, so it is named at once.
uint32_t DumpedRoots::LabelOfLocal(FunctionId method) {
  if (const uint32_t* known = locals_.Find(method)) return *known;
  if (locals_.full()) ReportShortfall(Shortfall::kHeapPaths);
  if (method == 0 || locals_.full()) return thread_;
  Name name;
  tools_.names.AppendMethod(method, name.Append("local in "));
  const uint32_t label = tools_.output.NewLabel(name.view());
  locals_.Put(method, label);
  return label;
}

}  // namespace hotwick::agent::coreclr
