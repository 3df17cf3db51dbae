#include "agent/coreclr/heap_walk.h"

#include <atomic>
#include <cstring>
#include <memory>

#include "agent/core/shortfalls.h"
#include "agent/coreclr/collections.h"
#include "agent/coreclr/heap_walk_brake.h"
#include "agent/coreclr/heap_walk_loaded_types.h"
#include "agent/coreclr/heap_walk_roots.h"
#include "agent/coreclr/heap_walk_statics.h"
#include "base/clock.h"
#include "base/known_runtimes.h"

namespace hotwick::agent::coreclr {
namespace {

// GC, GCHeapDump, and GCHeapSurvivalAndMovement for the ranges. With GCHeapCollect, .NET 8 and 9
// would collect and dump a second time as the session stops.
constexpr uint64_t kKeywords = 0x1 | 0x10'0000 | 0x40'0000;

enum EventId : uint8_t {
  kCollectionStart = 1,
  kCollectionEnd = 2,
  kRestartBegin = 7,
  kSuspendEnd = 8,
  kSuspendBegin = 9,
  kRoots = 16,
  kDependentHandles = 17,
  kNodes = 18,
  kEdges = 19,
  kGenerationRange = 23,
  kStatics = 38,
};

struct CollectionStart {
  uint32_t number;
  uint32_t generation;
  uint32_t reason;
  uint32_t kind;  // 0 if the program is stopped throughout.
};

struct [[gnu::packed]] Range {
  uint8_t generation;
  uintptr_t start;
  uint64_t used_bytes;
};

template <typename T>
T StartOf(std::string_view payload) {
  T value{};
  if (payload.size() >= sizeof(value)) std::memcpy(&value, payload.data(), sizeof(value));
  return value;
}

void RefuseSize(uint64_t bytes, uint64_t max_bytes, uint64_t pause_ns, HeapStream& stream) {
  base::Text<200> why;
  why.Append("its heap holds ").AppendNumber(bytes / 1'000'000).Append(" MB, and at most ");
  why.AppendNumber(max_bytes / 1'000'000).Append(" MB are walked; --no-paths leaves the walk out");
  stream.Fail(why.view(), pause_ns);
}

class Walk final : public EventListener, public base::PageAllocated {
 public:
  Walk(const WalkRequest& request, ComObject* info, HeapStream& stream)
      : request_(request), info_(info), stream_(stream) {}

  void Run();

 private:
  // Other collections can come before ours, and even dump the heap. The first that is full counts.
  enum class Stage : uint8_t { kWaiting, kCollecting, kDumping, kWalked };

  void LearnTypes();
  void OnEvent(const Event& event) override;
  void OnSuspension(uint32_t event);
  void OnDump(const Event& event);
  void OnRange(const Range& range);
  void OnCollectionEnd();

  const WalkRequest& request_;
  ComObject* info_;
  HeapStream& stream_;
  ProcessMemory memory_;
  CachedMemory cache_{memory_};
  TypeLayouts layouts_{request_.runtime_major, cache_};
  WalkNames names_{info_, layouts_, memory_};
  LoadContexts contexts_{layouts_};
  WalkOutput output_{stream_};
  WalkTools tools_{layouts_, names_, contexts_, output_};
  StaticRoots statics_{tools_, info_, request_.threads};
  DumpedRoots roots_{tools_};
  HeapObjects objects_{tools_};

  std::atomic<Stage> stage_ = Stage::kWaiting;
  std::atomic<uint32_t> collection_ = 0;
  std::atomic<uint64_t> suspended_at_ns_ = 0;
  std::atomic<bool> dumped_in_suspension_ = false;
  std::atomic<uint64_t> pause_ns_ = 0;
  uint64_t walked_bytes_ = 0;
  bool understood_ = true;
};

void Walk::Run() {
  if (!memory_.Works())
    return stream_.Fail("it may not read its own memory; allow process_vm_readv");
  LearnTypes();
  if (!stream_.ok()) return;
  {
    const Brake brake(info_->methods[0]);
    EventSession session(request_.pipe);
    if (!session.Request(kKeywords, EventSession::Level::kInformational, *this)) {
      return stream_.Fail("its runtime would not start a heap dump; end other traces of it");
    }
    const timespec pause = base::ToTimespec(base::kNsPerMs);
    while (session.IsPending() && stream_.StillWanted()) nanosleep(&pause, nullptr);
    if (!stream_.StillWanted()) return;
    request_.pipe.CollectEverything();
  }
  if (walked_bytes_ > request_.max_heap_bytes) {
    return RefuseSize(walked_bytes_, request_.max_heap_bytes, pause_ns_, stream_);
  }
  if (stage_ != Stage::kWalked || walked_bytes_ == 0) {
    return stream_.Fail("its runtime did not dump its heap; try again", pause_ns_);
  }
  if (!understood_) {
    return stream_.Fail(
        "its heap has too many types, or a layout that hotwick does not know; use --no-paths",
        pause_ns_);
  }
  objects_.WriteOtherTypes();
  statics_.WriteOtherNames();
  stream_.End(pause_ns_);
}

void Walk::LearnTypes() {
  LoadedTypes loaded(layouts_);
  ForEachListed(info_, info::kEnumModules, [&](ModuleId module) {
    const bool is_core = loaded.types().empty();
    loaded.AddModule(module);
    if (is_core) contexts_.Learn(names_, loaded.types());
  });
  if (loaded.full()) ReportShortfall(Shortfall::kHeapPaths);
  names_.LearnStructs(loaded.types());
  statics_.Learn(loaded.types());
}

void Walk::OnEvent(const Event& event) {
  switch (event.id) {
    case kSuspendBegin:
    case kSuspendEnd:
    case kRestartBegin:
      return OnSuspension(event.id);
    case kCollectionStart:
      if (const auto start = StartOf<CollectionStart>(event.payload);
          stage_ < Stage::kDumping && start.generation == 2 && start.kind == 0) {
        collection_ = start.number;
        stage_ = Stage::kCollecting;
      }
      return;
    case kStatics:
    case kRoots:
    case kDependentHandles:
    case kNodes:
    case kEdges:
      return OnDump(event);
    case kGenerationRange:
      // They come at the start of a collection too.
      if (stage_ == Stage::kDumping) OnRange(StartOf<Range>(event.payload));
      return;
    case kCollectionEnd:
      if (StartOf<uint32_t>(event.payload) == collection_) OnCollectionEnd();
      return;
    default:
      return;
  }
}

// A thread says that it begins to suspend the others while it may still wait for its turn, and that
// it has restarted them when the next may have suspended them again. So the restart's beginning
// counts.
void Walk::OnSuspension(uint32_t event) {
  const uint64_t now_ns = base::MonotonicNs();
  if (event == kRestartBegin) {
    Brake::Release();
    const uint64_t since_ns = suspended_at_ns_.exchange(0);
    if (since_ns != 0 && dumped_in_suspension_.exchange(false)) pause_ns_ += now_ns - since_ns;
  } else {
    uint64_t none = 0;
    suspended_at_ns_.compare_exchange_strong(none, now_ns);
  }
}

void Walk::OnDump(const Event& event) {
  if (stage_ == Stage::kWalked) return;  // This dump is another tool's.
  Brake::Apply();
  dumped_in_suspension_ = true;
  if (stage_ == Stage::kCollecting) {
    cache_.Forget();
    stage_ = Stage::kDumping;
  }
  if (stage_ != Stage::kDumping || !output_.ok()) return;
  if (event.id == kRoots) roots_.WriteRoots(event.payload);
  if (event.id == kDependentHandles) roots_.WriteDependentHandles(event.payload);
}

void Walk::OnRange(const Range& range) {
  Brake::Release();
  walked_bytes_ += range.used_bytes;
  if (understood_ && walked_bytes_ <= request_.max_heap_bytes) {
    understood_ = objects_.WriteRange(range.start, range.used_bytes);
  }
}

void Walk::OnCollectionEnd() {
  if (stage_ == Stage::kCollecting) stage_ = Stage::kWaiting;
  if (stage_ != Stage::kDumping) return;
  if (understood_ && walked_bytes_ <= request_.max_heap_bytes && output_.ok()) {
    objects_.WriteCollectibleTypes();
    contexts_.WriteContexts(output_);
    statics_.WriteRoots();
    for (const FollowedObject& object : request_.followed) {
      const uintptr_t address = request_.locator.AddressOf(object.handle);
      if (address != 0) output_.AddFollowed(object.id, address);
    }
  }
  stage_ = Stage::kWalked;
}

}  // namespace

void WalkManagedHeap(const WalkRequest& request, HeapStream& stream) {
  ComObject* info = request.pipe.info();
  if (info == nullptr || request.pipe.exiting()) {
    return stream.Fail("it ended before its heap could be walked; give -d to stop sooner");
  }
  if (request.runtime_major > base::kNewestDotnet) {
    return stream.Fail("its .NET is newer than hotwick knows; use --no-paths");
  }
  // The runtime tells the heap's size only after a collection.
  const uint64_t heap_bytes = request.heap_bytes != 0 ? request.heap_bytes : PrivateResidentBytes();
  if (heap_bytes > request.max_heap_bytes) {
    return RefuseSize(heap_bytes, request.max_heap_bytes, 0, stream);
  }
  const std::unique_ptr<Walk> walk(new Walk(request, info, stream));
  if (walk == nullptr) return stream.Fail("it has no memory to spare");
  walk->Run();
}

}  // namespace hotwick::agent::coreclr
