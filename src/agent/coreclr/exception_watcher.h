#pragma once

#include "agent/core/event_watcher.h"
#include "agent/core/exception_sampler.h"
#include "agent/coreclr/event_pipe.h"
#include "agent/coreclr/notifications.h"
#include "agent/coreclr/open_throws.h"

namespace hotwick::agent::coreclr {

// Follows each exception from its throw to its `catch`, by the events of throw_events.h.
class ExceptionWatcher final : public EventWatcher, EventListener, AbortListener {
 public:
  explicit ExceptionWatcher(EventPipe& pipe) : session_(pipe) {}
  ~ExceptionWatcher() override { Stop(); }

  std::string_view Start() override;
  uint64_t Poll() override { return sampler_.Flush(); }
  void Finish() override;

 private:
  void Stop();

  void OnEvent(const Event& event) override;
  void OnThrown(std::string_view payload);
  void OnCatch(std::string_view payload, uintptr_t stack);
  void OnAbort() override;

  ExceptionSampler sampler_;
  OpenThrows open_{[](uint64_t key) { ExceptionSampler::Close(key, {}, {}); }};
  EventSession session_;
};

}  // namespace hotwick::agent::coreclr
