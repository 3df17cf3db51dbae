#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "host/os/file.h"
#include "host/os/result.h"
#include "host/recording/event_model.h"
#include "host/recording/heap_model.h"
#include "host/recording/model.h"

namespace hotwick::recording {

class Tap;
struct InUse;

// Appends to a .wick file. Indexes stay valid across segments, until KeepOnly forgets them.
class Writer {
 public:
  // `file` is empty and open for writing; `name` is what errors call it.
  Writer(os::Fd file, std::string name, const Settings& settings);
  ~Writer();

  // Gives `tap` each block too, and lets it cut segments short. Call it before any other.
  void CopyTo(Tap& tap);

  // Whether so many frames, threads or processes have been added that KeepOnly is worth its time.
  bool IsCrowded() const;
  // Forgets all other indexes, but for the frames that are markers or the kernel's. What has been
  // written stays as it is.
  void KeepOnly(const InUse& in_use);

  uint32_t AddProcess(const Process& process);
  void UpdateProcess(uint32_t index, const Process& process);
  uint32_t AddThread(const Thread& thread);
  void RenameThread(uint32_t index, const std::string& name);
  // Valid until the next thread is added.
  const Thread& ThreadOf(uint32_t index) const;
  // Equal frames get one index.
  uint32_t AddFrame(const Frame& frame);
  FrameKind KindOf(uint32_t frame) const;
  // These two are valid until the next frame is added.
  std::string_view NameOf(uint32_t frame) const;
  const Frame& FrameOf(uint32_t frame) const;
  // The index of that frame WithoutPlace.
  uint32_t WholeMethodOf(uint32_t frame);

  // The index serves only the next sample, allocation or event. The empty set has 0.
  uint32_t AddLabelSet(const LabelSet& labels);

  // `frames` are indexes, root first.
  void AddCpuSample(uint64_t time_ns, uint32_t thread, std::span<const uint32_t> frames,
                    uint32_t weight, uint32_t labels = 0);

  // `frames` take the place of its `stack`. What the reader fills in is ignored.
  void AddAllocation(Allocation allocation, std::span<const uint32_t> frames);
  void AddObjectEnds(const ObjectEnds& ends);
  void AddSweep(Sweep sweep);
  void AddCollection(const Collection& collection);
  void AddHeapWalk(const HeapWalk& walk);

  // `texts` and `frames` take the place of its own. Without frames it has no stack, if its kind
  // allows that.
  void AddEvent(TimedEvent event, const EventTexts& texts, std::span<const uint32_t> frames = {});

  // Writes all that was added. After a failure the file still opens, up to its last whole block.
  Status Flush(uint64_t now_ns);
  // Flushes, and marks the recording as complete.
  Status Finish(uint64_t now_ns);
  // After Finish: goes on in another file, which is a whole recording from `start_ns` on.
  void Continue(os::Fd file, uint64_t start_ns);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hotwick::recording
