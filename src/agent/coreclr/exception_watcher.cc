#include "agent/coreclr/exception_watcher.h"

#include <pthread.h>

#include "agent/core/agent.h"
#include "agent/coreclr/event_fields.h"
#include "agent/coreclr/id_text.h"
#include "agent/coreclr/throw_events.h"

namespace hotwick::agent::coreclr {

std::string_view ExceptionWatcher::Start() {
  g_notifications.aborts.Fill(*this);
  if (session_.Start(kExceptionKeyword, EventSession::Level::kInformational, *this)) return {};
  return "its runtime would not start an EventPipe session; end other traces of it and try again";
}

void ExceptionWatcher::Finish() {
  Stop();
  sampler_.Flush();
}

void ExceptionWatcher::Stop() {
  session_.Stop();
  g_notifications.aborts.Empty();
}

void ExceptionWatcher::OnEvent(const Event& event) {
  const auto stack = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  switch (event.id) {
    case kExceptionThrown:
      return OnThrown(event.payload);
    case kCatchStart:
      return OnCatch(event.payload, stack);
    case kFilterStart:
      return open_.EnterHandler(pthread_self(), OpenThrows::Handler::kFilter, stack);
    case kFinallyStart:
      return open_.EnterHandler(pthread_self(), OpenThrows::Handler::kFinally, stack);
    case kFilterStop:
    case kFinallyStop:
      return open_.LeaveHandler(pthread_self(), stack);
    default:
      return;
  }
}

// Inlined, its buffers would be on the stack for every event.
[[gnu::noinline]] void ExceptionWatcher::OnThrown(std::string_view payload) {
  const Thrown thrown(payload);
  const auto chosen = sampler_.Count(sampler_.TypeNamed(thrown.Type().view()));
  const uint64_t key = chosen ? sampler_.PostOpen(chosen, thrown.Message().view()) : 0;
  open_.Open(pthread_self(), key, thrown.is_nested());
}

void ExceptionWatcher::OnCatch(std::string_view payload, uintptr_t stack) {
  EventFields fields(payload);
  fields.Read<uint64_t>();  // The handler's address.
  const IdText catcher(fields.Read<FunctionId>());
  ExceptionSampler::Close(open_.Take(pthread_self(), stack), {}, catcher.text());
}

// The exception that ends the program is the one most worth having.
void ExceptionWatcher::OnAbort() {
  if (open_.Take(pthread_self(), /*stack=*/0) != 0) WalkNow(base::kNsPerSecond);
}

}  // namespace hotwick::agent::coreclr
