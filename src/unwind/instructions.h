#pragma once

// The few instructions that a walker has to recognise.

#include <cstdint>
#include <optional>

#include "unwind/memory.h"
#include "unwind/rule.h"

namespace hotwick::unwind {

// The rule at `address`, if it is where the function [begin, end) pops its registers and leaves.
// Where there is none, the rule of the body still holds.
std::optional<Rule> EpilogRule(const Memory& memory, uintptr_t address, uintptr_t begin,
                               uintptr_t end);

// Whether the bytes before `address` can be a call. Every return address passes.
bool FollowsCall(const Memory& memory, uintptr_t address);

}  // namespace hotwick::unwind
