#pragma once

// The runtime keeps static references in arrays of its own, and its dump names neither their
// declaring types, nor those of generic types or of threads. So they are found here, by type.

#include <span>

#include "agent/coreclr/heap_walk_objects.h"
#include "agent/coreclr/thread_objects.h"
#include "base/array.h"

namespace hotwick::agent::coreclr {

// Where a static field of a plain type that lasts is kept, for good; 0 until it has a place.
uintptr_t AddressOfStatic(ComObject* info, const TypeLayouts& layouts, ClassId type,
                          const Field& field);

class StaticRoots {
 public:
  StaticRoots(const WalkTools& tools, ComObject* info, ThreadObjects& threads)
      : tools_(tools), info_(info), threads_(threads), ended_before_(threads.CountEnded()) {}

  // Before the pause. A type of the core library comes first.
  void Learn(std::span<const ClassId> types);
  // In the pause, after the last object.
  void WriteRoots();
  // At any time after that.
  void WriteOtherNames();

 private:
  struct Static {
    ClassId type;
    Field field;
    bool is_collectible;
    uint32_t label;  // Once it has been seen to hold something.
  };
  struct Thread {
    ThreadId id;
    uintptr_t storage;  // From .NET 9 on.
  };

  void Write(Static& item, uintptr_t allocator, uintptr_t object);
  void WriteName(const Static& item);

  // Each gives the object that the field holds, or 0.
  uintptr_t Read(const Static& item, const TypeHeader& header);
  uintptr_t Read(const Static& item, const TypeHeader& header, const Thread& thread);
  uintptr_t ReadGenericOn8(const Static& item, const TypeHeader& header) const;
  uintptr_t AskRuntimeOn8(const Static& item, ThreadId thread) const;

  uintptr_t StorageOf(ThreadId thread) const;
  uintptr_t Word(uintptr_t address) const { return tools_.layouts.Word(address); }
  bool is_8() const { return tools_.layouts.runtime_major() == 8; }

  WalkTools tools_;
  ComObject* info_;
  ThreadObjects& threads_;
  const uint64_t ended_before_;
  uintptr_t domain_ = 0;
  base::Array<Static> statics_{size_t{1} << 19};
  base::Array<Thread> known_threads_{size_t{1} << 16};
};

}  // namespace hotwick::agent::coreclr
