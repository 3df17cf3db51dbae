#pragma once

// Takes the stack of a thread that is blocked in the kernel, without a signal and without waking
// it. For any of the agent's threads during a session, and not for a handler.

#include <cstdint>
#include <optional>

#include "agent/core/task_files.h"
#include "agent/signal/events.h"
#include "agent/signal/handler.h"
#include "agent/signal/kernel_read.h"

namespace hotwick::agent {

// Posts `event` with the stack of the thread `event.tid`, of which the recorder keeps the part up
// to its last managed frame unless `whole`. False, with nothing posted or counted as dropped, when
// that thread is running or runs meanwhile, has ended, or cannot be seen. It costs some 20 µs.
bool PostBlocked(const TimedEvent& event, bool whole = false);

// Leaves in a lane the stack of a thread that was found in `wait` after its clock read `cpu_ns`.
// Returns a hash that mostly stays the same while the calls on the stack do; or none when it has
// run since, or no lane has room.
std::optional<uint64_t> CopyBlocked(KernelRoute memory, uint32_t tid, uint64_t cpu_ns,
                                    const KernelWait& wait, const Attachment& attachment);

void SetBlockedHook(BlockedHook hook);
// Calls that hook, if there is one.
size_t CaptureFromOutside(const BlockedThread& thread, std::span<uintptr_t> words);

}  // namespace hotwick::agent
