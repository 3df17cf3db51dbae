#include "agent/hotspot/virtual_threads.h"

#include <algorithm>
#include <span>

#include "agent/hotspot/jvm_lists.h"

namespace hotwick::hotspot {
namespace {

constexpr int kMaxScopeDepth = 32;
constexpr jint kLocalsPerLevel = 16;

uint64_t StrideFor(uint64_t work, uint64_t most) {
  return work <= most ? 1 : (work - 1) / most + 1;
}

}  // namespace

void VirtualThreads::Search(uint64_t most, Visitor visitor) {
  if (!InUse()) return;
  visitor_ = visitor;
  most_ = std::max<uint64_t>(most, 1);
  visited_ = 0;
  SearchContainers();
  if (flock_.Exists()) SearchScopesOfPlatformThreads();
}

void VirtualThreads::SearchContainers() {
  // A container costs a fraction of what a thread's stack does.
  constexpr uint64_t kContainersPerThread = 4;
  const LocalFrame frame(jni_, kLocalsPerLevel);
  jobject root = in_root_.Static();
  jobject registry = registry_.Static();
  const uint64_t container_stride = StrideFor(sets_.WorkOf(registry) / kContainersPerThread, most_);
  const auto for_each_container = [&](auto use) {
    sets_.ForEach(registry, container_stride, [&](jobject reference) {
      const Local container(jni_, referent_.Of(reference));
      use(Local(jni_, ThreadsIn(container.get())).get());
    });
  };
  // A crowd in one container must not hide the threads of the others. So the root has an allowance
  // of its own, and each other container its part of one by size, or an equal part if that is more.
  SearchSet(root, StrideFor(sets_.WorkOf(root), most_), 1, 0);
  uint64_t work = 0;
  uint64_t containers = 1;
  for_each_container([&](jobject threads) {
    work += sets_.WorkOf(threads);
    ++containers;
  });
  const uint64_t equal_part = std::max<uint64_t>(most_ / containers, 1);
  for_each_container([&](jobject threads) {
    const uint64_t own = sets_.WorkOf(threads);
    const uint64_t stride =
        std::min(StrideFor(std::max(work, own), most_), StrideFor(own, equal_part));
    SearchSet(threads, stride, container_stride, 0);
  });
}

// NOLINTBEGIN(misc-no-recursion): scopes nest, to kMaxScopeDepth.
void VirtualThreads::SearchSet(jobject threads, uint64_t stride, uint64_t stands_for, int depth) {
  if (threads == nullptr) return;
  const LocalFrame frame(jni_, kLocalsPerLevel);
  sets_.ForEach(threads, stride, [&](jobject thread) {
    ++visited_;
    if (!IsVirtual(thread)) return;
    visitor_.call(visitor_.function, thread, stands_for * stride);
    SearchScopesOf(thread, stands_for * stride, depth + 1);
  });
}

// Scopes cannot be counted beforehand, so each gets half of what is left of a second allowance.
void VirtualThreads::SearchScopesOf(jthread owner, uint64_t stands_for, int depth) {
  Local scope(jni_, innermost_scope_.Of(owner));
  for (; scope.get() != nullptr; scope.Reset(outer_scope_.Of(scope.get()))) {
    if (!flock_.IsIn(scope.get())) continue;
    some_are_too_deep_ |= depth > kMaxScopeDepth;
    if (depth > kMaxScopeDepth) return;
    const Local threads(jni_, ThreadsIn(scope.get()));
    const uint64_t share = visited_ / 2 < most_ ? most_ - visited_ / 2 : 1;
    SearchSet(threads.get(), StrideFor(sets_.WorkOf(threads.get()), share), stands_for, depth);
  }
}
// NOLINTEND(misc-no-recursion)

void VirtualThreads::SearchScopesOfPlatformThreads() {
  for (jthread thread : AllThreads(jvm_.jvmti, jni_)) SearchScopesOf(thread, 1, 0);
}

jobject VirtualThreads::ThreadsIn(jobject container) {
  if (in_pool_.IsIn(container)) return in_pool_.Of(container);
  if (in_executor_.IsIn(container)) return in_executor_.Of(container);
  return in_flock_.Of(Local(jni_, flock_.Of(container)).get());
}

}  // namespace hotwick::hotspot
