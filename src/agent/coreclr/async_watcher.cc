#include "agent/coreclr/async_watcher.h"

#include <array>
#include <utility>

#include "agent/core/agent.h"
#include "agent/core/wall_sampler.h"
#include "agent/coreclr/async_callers.h"
#include "agent/coreclr/method_namer.h"
#include "agent/coreclr/signal/await_capture.h"
#include "base/known_runtimes.h"
#include "base/text.h"

namespace hotwick::agent::coreclr {
namespace {

// The offsets of a task's fields are private.

// Nothing unless all are there.
std::optional<TaskRows> FindRows(const MetadataTables& core) {
  constexpr Token kTypeTable = 0x0200'0000;
  TaskRows rows{};
  const auto wanted = std::to_array<std::pair<std::string_view, uint32_t*>>({
      {"System.Threading.Tasks.Task", &rows.task},
      {"AsyncStateMachineBox`1", &rows.box},
      {"StateMachineBox`1", &rows.pooled_box},
      {"StateMachineBox", &rows.pooled_box_base},
      {"System.Delegate", &rows.delegate},
      {"System.Threading.Tasks.AwaitTaskContinuation", &rows.await_continuation},
      {"ContinuationWrapper", &rows.wrapper},
  });
  size_t found = 0;
  for (uint32_t row = 1; core.Has(kTypeTable | row); ++row) {
    Name name;
    core.AppendTypeName(kTypeTable | row, name);
    for (const auto& [wanted_name, place] : wanted) {
      if (name.view() == wanted_name && std::exchange(*place, row) == 0) ++found;
    }
  }
  return found == wanted.size() ? std::optional(rows) : std::nullopt;
}

class AsyncWatcher final : public EventWatcher {
 public:
  AsyncWatcher(int runtime_major, EventPipe& pipe, const WatchContext& context)
      : runtime_major_(runtime_major), pipe_(pipe), context_(context) {}
  ~AsyncWatcher() override { g_await_capture.on = false; }

  std::string_view Start() override {
    g_async_counts.resumed = g_async_counts.followed = 0;
    return {};
  }

  uint64_t Poll() override {
    constexpr uint64_t kRetryNs = 5 * base::kNsPerMs;
    if (!begun_) {
      // The runtime lists nothing until it has started.
      const ModuleId core = CoreLibrary();
      if (core == 0) return kRetryNs;
      begun_ = true;
      if (!Begin(core) && !pipe_.exiting()) {
        context_.Note("Async callers are not shown, as hotwick does not know this .NET's tasks.");
      }
    }
    return EventWatcher::Poll();
  }

  void Finish() override {
    WalkNow(100 * base::kNsPerMs);  // It is the walker that counts.
    const uint64_t followed = g_async_counts.followed;
    const uint64_t resumed = g_async_counts.resumed;
    if (followed >= resumed) return;
    base::Text<256> note;
    note.Append("The async callers could be read in ")
        .AppendNumber(100 * followed / resumed)
        .Append("% of the samples of resumed async methods; the rest show only real calls.");
    context_.Note(note.view());
  }

 private:
  ModuleId CoreLibrary() {
    ModuleId first = 0;
    if (ComObject* info = pipe_.info(); info != nullptr && !pipe_.exiting()) {
      ForEachListed(info, info::kEnumModules, [&](ModuleId module) {
        if (first == 0) first = module;
      });
    }
    return first;
  }

  bool Begin(ModuleId core) {
    if (!g_await_capture.types.learnt() && !Learn(core)) return false;
    // The last session may have ended in a suspension.
    g_await_capture.SetSuspended(false);
    if (!suspensions_.Take({info::kMonitorSuspends})) return false;
    // A suspension that began before that goes unheard. It holds the lock of the list of threads.
    ComObject* info = pipe_.info();
    if (info == nullptr || !ForEachListed(info, info::kEnumThreads, [](ThreadId /*thread*/) {})) {
      return false;
    }
    g_await_capture.on = true;
    // The stacks of the threads that are blocked by now were taken without their callers.
    OnLookLost();
    return true;
  }

  bool Learn(ModuleId core) {
    ComObject* info = pipe_.info();
    if (runtime_major_ > base::kNewestDotnet || info == nullptr) return false;
    const ProcessMemory memory;
    MethodNamer namer(runtime_major_, memory);
    const auto tables = namer.TablesOf(info, core);
    const auto rows = tables ? FindRows(*tables) : std::nullopt;
    if (rows) g_await_capture.types.Learn(runtime_major_, core, *rows);
    return rows.has_value();
  }

  int runtime_major_;
  EventPipe& pipe_;
  const WatchContext& context_;
  MaskHold suspensions_{pipe_};
  bool begun_ = false;
};

}  // namespace

std::unique_ptr<EventWatcher> NewAsyncWatcher(int runtime_major, EventPipe& pipe,
                                              const WatchContext& context) {
  return std::make_unique<AsyncWatcher>(runtime_major, pipe, context);
}

}  // namespace hotwick::agent::coreclr
