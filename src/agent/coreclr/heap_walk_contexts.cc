#include "agent/coreclr/heap_walk_contexts.h"

#include "agent/core/shortfalls.h"

namespace hotwick::agent::coreclr {

void LoadContexts::Learn(WalkNames& names, std::span<const ClassId> core_types) {
  const ClassId scout = names.FindType(core_types, "System.Reflection.LoaderAllocatorScout");
  allocator_type_ = names.FindType(core_types, "System.Reflection.LoaderAllocator");
  context_type_ = names.FindType(core_types, "System.Runtime.Loader.AssemblyLoadContext");
  scout_ = names.FindField(allocator_type_, "m_scout");
  native_allocator_ = names.FindField(scout, "m_nativeLoaderAllocator");
  native_context_ = names.FindField(context_type_, "_nativeAssemblyLoadContext");
  is_collectible_ = names.FindField(context_type_, "_isCollectible");
  state_ = names.FindField(context_type_, "_state");
}

LoadContexts::Role LoadContexts::RoleOf(ClassId type) const {
  if (scout_ == 0 || native_allocator_ == 0) return Role::kNone;
  if (type == allocator_type_) return Role::kAllocator;
  if (native_context_ == 0 || is_collectible_ == 0 || state_ == 0) return Role::kNone;
  for (; type != 0; type = layouts_.Word(type + offsetof(TypeHeader, parent))) {
    if (type == context_type_) return Role::kContext;
  }
  return Role::kNone;
}

void LoadContexts::Saw(uintptr_t object, Role role) {
  constexpr uint32_t kAlive = 0;
  const unwind::Memory& memory = layouts_.memory();
  if (role == Role::kAllocator) {
    allocators_.Put(layouts_.Word(layouts_.Word(object + scout_) + native_allocator_), object);
    if (allocators_.full()) ReportShortfall(Shortfall::kHeapPaths);
  } else if (memory.Load<uint8_t>(object + is_collectible_) == 1 &&
             memory.Load<uint32_t>(object + state_) == kAlive) {
    if (!contexts_.Push(object)) ReportShortfall(Shortfall::kHeapPaths);
  }
}

uintptr_t LoadContexts::AllocatorOf(ClassId type) {
  const auto header = layouts_.HeaderOf(type);
  return header && layouts_.IsCollectible(*header) ? AllocatorIn(layouts_.OwnerOf(*header)) : 0;
}

void LoadContexts::WriteContexts(WalkOutput& output) {
  if (contexts_.empty()) return;
  const uint32_t label =
      output.NewLabel("System.Runtime.Loader.AssemblyLoadContext._nativeAssemblyLoadContext");
  for (const uintptr_t context : contexts_) {
    output.AddReferenceFrom(context, AllocatorIn(layouts_.Word(context + native_context_)), label);
  }
}

uintptr_t LoadContexts::AllocatorIn(uintptr_t address) {
  constexpr size_t kWords = 64;
  for (size_t i = 0; i < kWords; ++i) {
    if (const uintptr_t* object = allocators_.Find(layouts_.Word(address + i * kWord))) {
      return *object;
    }
  }
  return 0;
}

}  // namespace hotwick::agent::coreclr
