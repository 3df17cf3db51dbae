#pragma once

#include <cstdint>
#include <span>

#include "agent/core/heap_stream.h"
#include "agent/core/heap_watcher.h"
#include "agent/hotspot/jvm.h"

namespace hotwick::hotspot {

// A local reference for DumpHeap, or null. Make it early: ZGC has stopped by the time that a
// program exits, and then an allocation can wait for ever.
jstring NewDumpPath(JNIEnv* jni);

// HeapWatcher::WalkHeap for a JVM: has the JVM write its own heap dump, and relays that to
// `stream`, which it ends. The caller's thread is attached, and each handle is a jweak. The main
// thread may be waiting in VMDeath meanwhile.
void DumpHeap(const Jvm& jvm, JNIEnv* jni, jstring path, agent::HeapStream& stream,
              std::span<const agent::FollowedObject> objects, uint64_t max_heap_bytes,
              agent::HeapReport& report);

}  // namespace hotwick::hotspot
