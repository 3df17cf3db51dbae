#include "agent/core/sample_pump.h"

#include <cstring>
#include <utility>

#include "agent/core/agent.h"
#include "agent/core/cost_budget.h"
#include "agent/core/crash_report.h"
#include "agent/core/event_session.h"
#include "agent/core/held_stacks.h"
#include "agent/core/label_session.h"
#include "agent/core/sample_signal.h"
#include "agent/core/shortfalls.h"
#include "agent/core/stack_walker.h"
#include "agent/core/wall_sampler.h"
#include "agent/signal/handler.h"
#include "base/clock.h"
#include "wire/budget.h"
#include "wire/flight.h"
#include "wire/look_record.h"

namespace hotwick::agent {
namespace {

// A longer period costs less, since caches are warm after a batch's first walk. It is also how
// much a killed process can lose.
constexpr uint64_t kBatchPeriodNs = 250 * base::kNsPerMs;
constexpr int kLastBatchTries = 100;

class Pump {
 public:
  explicit Pump(const PumpSetup& setup) : setup_(setup), output_(setup.output) {}

  void Run() {
    const auto managed = MakeWalker();
    if (managed == nullptr) return;
    StackWalker walker(output_.names(), memory_, *managed, setup_.max_depth);
    for (bool last = false; !last;) {
      g_handler.lanes.WaitForBell(kBatchPeriodNs);
      last = setup_.stopping.load();
      if (CrashReport::IsWanted()) {
        CrashReport(setup_, memory_, walker).Write([&] {
          return PumpBatch(walker, *managed, false);
        });
      }
      if (!OwnsSignal(setup_.signal)) {
        setup_.channel.Send(wire::SignalTaken{});
        last = true;
      }
      if (last) CloseAllocationGate();
      // What the last batch leaves in a lane is lost, and with it the handles of its objects.
      for (int tries = last ? kLastBatchTries : 1;
           !PumpBatch(walker, *managed, last) && --tries > 0;) {
        g_handler.lanes.WaitForBell(base::kNsPerMs);
      }
    }
  }

 private:
  std::unique_ptr<ManagedWalker> MakeWalker() {
    const base::Mutex::Lock lock(output_.mutex());
    if (!memory_.Works()) {
      output_.names().Note(
          "The process may not read its own memory through the kernel (it has a seccomp filter, "
          "and cannot open /proc/self/mem), so its stacks are broken.");
    }
    return setup_.runtime.NewWalker(output_.names(), memory_);
  }

  // False when a lane was in use.
  bool PumpBatch(StackWalker& walker, ManagedWalker& managed, bool last) {
    const base::Mutex::Lock lock(output_.mutex());
    if ((SessionFeatures() & wire::kRenewNames) != 0) {
      output_.names().RenewIfLarge(base::MonotonicNs());
    }
    const uint64_t start = base::UnixNs();
    bool begun = false;
    const bool complete = g_handler.lanes.Drain([&](const RawSample& sample) {
      if (sample.use == SampleUse::kWithdrawn) return;
      if (!budget_.Admit(sample)) return WriteCpu(sample, nullptr);
      if (sample.use == SampleUse::kEventAlone) return WriteAlone(EventOf(sample));
      if (sample.use == SampleUse::kEventWithId) return WriteAlone(Named(sample, managed));
      if (sample.use == SampleUse::kEventWithHeld) return held_.Write(output_, EventOf(sample));
      if (!std::exchange(begun, true)) walker.BeginBatch();
      labels_.Announce(sample);
      if (sample.use == SampleUse::kLook) return WriteLook(sample, walker);
      if (sample.use == SampleUse::kHit) return setup_.probe.WriteHit(sample, walker);
      if (sample.use == SampleUse::kAllocation) {
        WriteAllocation(sample, walker, managed);
      } else if (sample.use != SampleUse::kCpu) {
        WriteWithStack(sample, walker, managed);
      } else {
        WriteCpu(sample, &walker);
      }
    });
    labels_.EndBatch();
    budget_.EndBatch(output_.names());
    setup_.heap.EndBatch();
    setup_.probe.EndBatch(last);
    WriteDroppedEvents(output_);
    NoteShortfalls(output_.names());
    if (complete) {
      output_.WriteIfRoom(wire::BatchEndRecord{start, g_handler.lanes.dropped(), dropped_});
    }
    output_.Announce();
    return complete;
  }

  // Without a walker, it has no frames.
  void WriteCpu(const RawSample& sample, StackWalker* walker) {
    if (!output_.MakeRoom() || !Write(sample.record, walker != nullptr ? walker->WalkSample(sample)
                                                                       : StackWalker::Stack{})) {
      dropped_ += sample.record.ticks();
    }
  }

  bool Write(wire::SampleRecord record, const StackWalker::Stack& stack) {
    record.truncated = stack.truncated ? 1 : 0;
    record.label_words = 0;
    return output_.Write(record, BytesOfItems(stack.frames));
  }

  static TimedEvent Named(const RawSample& sample, ManagedWalker& managed) {
    TimedEvent event = EventOf(sample);
    if (wire::ShapeOf(event.kind).group == wire::EventGroup::kLocks) {
      event.texts[0] = managed.NameLock(event.texts[0]);
    } else if (event.kind == wire::EventKind::kException) {
      event.texts[2] = managed.NameCatcher(event.texts[2], event.time_ns);
    }
    return event;
  }

  void WriteAlone(const TimedEvent& event) {
    if (!output_.MakeRoom()) return CountDropped(event.kind, event.weight);
    WriteEvent(output_, event);
  }

  void WriteWithStack(const RawSample& sample, StackWalker& walker, ManagedWalker& managed) {
    const TimedEvent event = Named(sample, managed);
    if (!output_.MakeRoom()) return CountDropped(event.kind, event.weight);
    const StackWalker::Stack stack = walker.WalkSample(sample);
    if (sample.use == SampleUse::kEventToHold) {
      return held_.Hold(event, {stack.frames, stack.truncated});
    }
    WriteEvent(output_, event,
               {stack.frames, stack.truncated, sample.use == SampleUse::kEventInCallback});
  }

  void WriteLook(const RawSample& sample, StackWalker& walker) {
    wire::LookRecord look{};
    std::memcpy(&look, sample.event(), sizeof(look));
    if (!output_.MakeRoom()) return OnLookLost();
    const bool has_stack = look.finding == wire::Finding::kBlocked;
    const auto stack = has_stack ? walker.WalkSample(sample) : StackWalker::Stack{};
    look.truncated = stack.truncated ? 1 : 0;
    if (!output_.Write(look, BytesOfItems(stack.frames))) OnLookLost();
  }

  void WriteAllocation(const RawSample& sample, StackWalker& walker, ManagedWalker& managed) {
    if (!output_.MakeRoom()) return setup_.heap.DropAllocation(ObjectOf(sample));
    Names& names = output_.names();
    const wire::FrameId type = names.Frame(managed.NameType(names, TypeOf(sample)));
    const StackWalker::Stack stack = walker.WalkSample(sample);
    setup_.heap.AddAllocation(ObjectOf(sample),
                              {.time_ns = sample.record.time_ns,
                               .tid = sample.record.tid,
                               .type = type,
                               .truncated = stack.truncated ? 1U : 0U},
                              BytesOfItems(stack.frames));
  }

  const PumpSetup& setup_;
  RingOutput& output_;
  ProcessMemory memory_;
  HeldStacks held_;
  LabelSession labels_{output_, memory_};
  CostBudget budget_{(SessionFeatures() & wire::kKeepBudget) != 0};
  uint64_t dropped_ = 0;
};

}  // namespace

void PumpSamples(const PumpSetup& setup) {
  Pump(setup).Run();
  setup.heap.Finish();
  {
    const base::Mutex::Lock lock(setup.output.mutex());
    NoteShortfalls(setup.output.names());
  }
  setup.channel.ShutDownSending();
}

}  // namespace hotwick::agent
