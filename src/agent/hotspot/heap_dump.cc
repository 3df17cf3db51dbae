#include "agent/hotspot/heap_dump.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>

#include "agent/hotspot/heap_dump_limits.h"
#include "agent/hotspot/heap_dump_relay.h"
#include "agent/hotspot/java_names.h"
#include "agent/hotspot/jvm_lists.h"
#include "base/clock.h"
#include "wire/messages.h"

namespace hotwick::hotspot {
namespace {

using DumpFunction = jint (*)(JNIEnv*, jstring path, jboolean collect_first);

// What HotSpotDiagnosticMXBean.dumpHeap calls, in the table of the management interface. The JVM
// gives that table only to a caller who knows its version.
DumpFunction FindDumpFunction(const Jvm& jvm) {
  struct Table {
    jint version;
    size_t slot;
  };
  const auto get = reinterpret_cast<void** (*)(jint)>(dlsym(jvm.library, "JVM_GetManagement"));
  if (get == nullptr) return nullptr;
  for (const Table known : {Table{0x20040000, 30}, Table{0x20030000, 29}, Table{0x20020000, 28}}) {
    if (void** table = get(known.version)) return reinterpret_cast<DumpFunction>(table[known.slot]);
  }
  return nullptr;
}

// Returns how long the program was held.
uint64_t CollectGarbage(const Jvm& jvm) {
  // They dump only what is reachable. And they stop before VMDeath, so the request would never end.
  if (CollectsConcurrently(jvm)) return 0;
  const uint64_t start_ns = base::MonotonicNs();
  jvm.jvmti->ForceGarbageCollection();
  return base::MonotonicNs() - start_ns;
}

// The dump lists each JNI global reference beside its object, which lets us point at objects.
class Pointers {
 public:
  Pointers(JNIEnv* jni, size_t most) : jni_(jni), references_(most) {}
  Pointers(const Pointers&) = delete;
  Pointers& operator=(const Pointers&) = delete;
  ~Pointers() {
    for (void* reference : references_) jni_->DeleteGlobalRef(static_cast<jobject>(reference));
  }

  // Returns the reference as the dump spells it, or 0 if the object has died.
  uint64_t PointAt(jobject object) {
    constexpr uint64_t kTagBits = 3;
    jobject reference = jni_->NewGlobalRef(object);
    if (reference == nullptr) return 0;
    if (references_.Push(reference)) return reinterpret_cast<uint64_t>(reference) & ~kTagBits;
    jni_->DeleteGlobalRef(reference);
    overflowed_ = true;
    return 0;
  }

  bool overflowed() const { return overflowed_; }

 private:
  JNIEnv* jni_;
  base::Array<void*> references_;
  bool overflowed_ = false;
};

void SendThreads(const Jvm& jvm, JNIEnv* jni, Pointers& pointers, agent::HeapStream& stream) {
  for (jthread thread : AllThreads(jvm.jvmti, jni)) {
    jvmtiThreadInfo info{};
    if (jvm.jvmti->GetThreadInfo(thread, &info) != JVMTI_ERROR_NONE) continue;
    jni->DeleteLocalRef(info.thread_group);
    jni->DeleteLocalRef(info.context_class_loader);
    Name chunk;
    chunk.Append(wire::BytesOf(wire::JvmThread{pointers.PointAt(thread)}));
    AppendUtf8(chunk, View(JvmtiOwned(jvm.jvmti, info.name)));
    stream.WriteAlone(wire::ChunkType::kJvmThread, chunk.view());
  }
}

// The dump has none of a java.lang.Class's own fields, and this one may hold a program's objects.
void SendClassField(const Jvm& jvm, JNIEnv* jni, const char* name, const char* signature,
                    Pointers& pointers, agent::HeapStream& stream) {
  const auto classes = AllClasses(jvm.jvmti, jni);
  if (classes.view().empty()) return;
  jfieldID field = jni->GetFieldID(jni->GetObjectClass(*classes.begin()), name, signature);
  if (field == nullptr) return jni->ExceptionClear();
  for (jclass type : classes) {
    jobject value = jni->GetObjectField(type, field);
    if (value == nullptr) continue;
    Name chunk;
    chunk.Append(wire::BytesOf(wire::JvmField{pointers.PointAt(type), pointers.PointAt(value)}));
    stream.WriteAlone(wire::ChunkType::kJvmField,
                      chunk.Append("java.lang.Class.").Append(name).view());
    jni->DeleteLocalRef(value);
  }
}

// The dump's own file, and one for each worker that the JVM may use.
size_t MostFiles(const Jvm& jvm) {
  const auto active = reinterpret_cast<jint (*)()>(dlsym(jvm.library, "JVM_ActiveProcessorCount"));
  const auto processors = std::max<int64_t>(sysconf(_SC_NPROCESSORS_CONF), active ? active() : 1);
  return 2 + processors * 3 / 8;
}

// Adds to `pause_ns`. Returns why there is no dump, or nothing.
std::string_view Dump(const Jvm& jvm, JNIEnv* jni, DumpFunction dump, jstring path,
                      agent::HeapStream& stream, uint64_t& pause_ns) {
  if (path == nullptr) return "its heap is full";
  const LocalFrame frame(jni, 4);
  const DumpRelay relay(reinterpret_cast<const void*>(dump), stream, MostFiles(jvm));
  if (!relay.problem().empty()) return relay.problem();
  const uint64_t start_ns = base::MonotonicNs();
  dump(jni, path, JNI_FALSE);
  pause_ns += base::MonotonicNs() - start_ns;
  if (jni->ExceptionCheck() == JNI_FALSE) return {};
  jni->ExceptionClear();
  return "its JVM failed to dump its heap into a pipe; take a heap dump with jcmd";
}

}  // namespace

jstring NewDumpPath(JNIEnv* jni) {
  jstring path = jni->NewStringUTF(kDumpPath);
  jni->ExceptionClear();
  return path;
}

void DumpHeap(const Jvm& jvm, JNIEnv* jni, jstring path, agent::HeapStream& stream,
              std::span<const agent::FollowedObject> objects, uint64_t max_heap_bytes,
              agent::HeapReport& report) {
  constexpr size_t kMostOtherPointers = 1 << 18;
  if (jvm.is_newer_than_known()) {
    stream.Fail("its JDK is newer than hotwick knows; use --no-paths");
    return;
  }
  const DumpFunction dump = StreamsDumps(jvm) ? FindDumpFunction(jvm) : nullptr;
  if (dump == nullptr) {
    stream.Fail(
        "its JVM cannot dump into a pipe; run it on JDK 15 or later, or a recent update of 11");
    return;
  }
  if (!stream.StillWanted()) return;
  uint64_t pause_ns = CollectGarbage(jvm);
  if (const Clause why = WhyNotDump(jvm, max_heap_bytes); !why.empty()) {
    stream.Fail(why.view(), pause_ns);
    return;
  }
  stream.WriteAlone(wire::ChunkType::kJvmLayout, wire::BytesOf(ObjectLayout(jvm)));
  Pointers pointers(jni, objects.size() + kMostOtherPointers);
  for (const agent::FollowedObject& object : objects) {
    const wire::FollowedKey key{object.id,
                                pointers.PointAt(reinterpret_cast<jweak>(object.handle))};
    if (key.key != 0) stream.Write(wire::ChunkType::kFollowed, wire::BytesOf(key));
  }
  SendThreads(jvm, jni, pointers, stream);
  SendClassField(jvm, jni, "classValueMap", "Ljava/lang/ClassValue$ClassValueMap;", pointers,
                 stream);
  if (jvm.java_version >= 15) {
    SendClassField(jvm, jni, "classData", "Ljava/lang/Object;", pointers, stream);
  }
  if (pointers.overflowed()) {
    report.Note(
        "There were too many classes for the heap walk to see all that their Class objects hold, "
        "so some paths may be missing.");
  }
  if (!stream.StillWanted()) return;
  if (const std::string_view why = Dump(jvm, jni, dump, path, stream, pause_ns); !why.empty()) {
    stream.Fail(why, pause_ns);
  } else {
    stream.End(pause_ns);
  }
}

}  // namespace hotwick::hotspot
