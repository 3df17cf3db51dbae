#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "host/heap/budget.h"

namespace hotwick::recorder {

// The bytes that we could still take before the machine, or any cgroup that we are in, runs out.
// `root` is where /proc and /sys are.
uint64_t MemoryHeadroom(const std::string& root = {});

// The pool of the walks that are under way, or else a new one with half of the headroom: the target
// may share that. While a pool lives, we are the first process that the kernel kills for memory.
std::shared_ptr<heap::MemoryPool> WalkMemory();

}  // namespace hotwick::recorder
