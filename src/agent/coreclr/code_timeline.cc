#include "agent/coreclr/code_timeline.h"

#include <algorithm>

#include "agent/coreclr/event_fields.h"
#include "agent/signal/events.h"
#include "base/hash.h"
#include "wire/dotnet_words.h"

namespace hotwick::agent::coreclr {
namespace {

using wire::EventKind;
using wire::dotnet::TierIn;

constexpr uint64_t kJitKeyword = 0x10;
enum EventId : uint8_t { kMethodLoad = 143, kCompilationStarted = 145 };

constexpr uint32_t kIsHelper = 0x10;

// Our first session makes the runtime describe its events, by reflection.
bool IsOurDoing(std::string_view method) {
  return method.starts_with("InvokeStub_EventAttribute.");
}

void PostNamed(EventKind kind, std::string_view name) { Post({.kind = kind, .texts = {name}}); }

}  // namespace

// At a lower level the runtime reports no compilation.
bool CodeTimeline::Start() {
  return session_.Start(kJitKeyword, EventSession::Level::kVerbose, *this);
}

void CodeTimeline::OnAssembly(EventKind kind, uintptr_t assembly) {
  names_.With(kind, [&](CallbackNamer& namer) { PostNamed(kind, namer.Assembly(assembly)); });
}

void CodeTimeline::OnClassLoaded(ClassId type, const MethodName& name) {
  PostNamed(EventKind::kClassLoad, name.text.view());
  if (name.is_collectible) classes_.Keep(type, 0, name.text.view());
}

void CodeTimeline::OnClassUnloading(ClassId type) {
  const auto kept = classes_.Take(type);
  PostNamed(EventKind::kClassUnload, kept ? kept->name.view() : "");
}

void CodeTimeline::OnModuleUnloading(ModuleId module) {
  methods_.TakeAllOf(module,
                     [](std::string_view name) { PostNamed(EventKind::kCodeUnload, name); });
}

void CodeTimeline::OnDynamicMethodUnloading(FunctionId function) {
  // A stub of a collectible module may end before it.
  methods_.Take(function);
  names_.With(EventKind::kCodeUnload, [&](CallbackNamer& namer) {
    const std::string_view name = namer.Method(function).text.view();
    if (!IsOurDoing(name)) PostNamed(EventKind::kCodeUnload, name);
  });
}

CodeTimeline::Compilation& CodeTimeline::CompilationOf(FunctionId function) {
  return compilations_[base::Hash(function) % compilations_.size()];
}

void CodeTimeline::OnCompiling(FunctionId function) {
  Compilation& compilation = CompilationOf(function);
  compilation.function = 0;
  compilation.start_ns = base::UnixNs();
  compilation.function = function;
}

uint64_t CodeTimeline::TakeStart(FunctionId function) {
  Compilation& compilation = CompilationOf(function);
  const uint64_t start_ns = compilation.start_ns;
  return compilation.function.compare_exchange_strong(function, 0) ? start_ns : 0;
}

void CodeTimeline::OnEvent(const Event& event) {
  if (event.id == kCompilationStarted) OnCompiling(EventFields(event.payload).Read<FunctionId>());
  if (event.id == kMethodLoad) OnLoaded(event.payload);
}

void CodeTimeline::OnLoaded(std::string_view payload) {
  EventFields fields(payload);
  const auto method = fields.Read<MethodLoad>();
  const auto flags = fields.Read<uint32_t>();
  fields.ReadText();  // Its namespace.
  const std::string_view bytes = fields.ReadText();
  if (!fields.whole()) return;
  fields.ReadText();        // Its signature.
  fields.Read<uint16_t>();  // The runtime's instance.
  const auto version = fields.Read<uint64_t>();
  if ((flags & kIsHelper) == 0) return OnCompiled(method, flags, version == 0);

  // Code that the runtime writes by hand is no method, and only the event names it.
  std::array<char16_t, 128> letters{};
  std::memcpy(letters.data(), bytes.data(), std::min(bytes.size(), sizeof(letters)));
  Name name;
  AppendUtf16({letters.data(), letters.size()}, name);
  Post({.kind = EventKind::kStub,
        .texts = {name.view()},
        .numbers = {method.size, wire::kNotKnown, wire::kNotKnown}});
}

void CodeTimeline::OnCompiled(const MethodLoad& method, uint32_t flags, bool is_first_version) {
  const uint64_t now_ns = base::UnixNs();
  const uint64_t start_ns = std::min(TakeStart(method.function), now_ns);
  TimedEvent event{.kind = EventKind::kCompile,
                   .time_ns = start_ns,
                   .duration_ns = start_ns == 0 ? 0 : now_ns - start_ns,
                   .numbers = {method.size, wire::kNotKnown, wire::kNotKnown}};
  names_.With(event.kind, [&](CallbackNamer& namer) {
    const MethodName& name = namer.Method(method.function);
    if (IsOurDoing(name.text.view())) return;
    if (!is_first_version && namer.IsRejitted(method.function, method.start)) {
      event.kind = EventKind::kRejit;
    }
    if (name.is_stub) event.kind = EventKind::kStub;
    event.texts = {name.text.view(), event.kind == EventKind::kCompile ? TierIn(flags) : ""};
    Post(event);
    if ((name.is_stub || !name.is_dynamic) && IsCollectible(method.module)) {
      methods_.Keep(method.function, method.module, name.text.view());
    }
  });
}

bool CodeTimeline::IsCollectible(ModuleId module) {
  ComObject* info = pipe_.info();
  uint32_t flags = 0;
  return info != nullptr &&
         info::kGetModuleInfo2(info, module, nullptr, 0, nullptr, nullptr, nullptr, &flags) &&
         (flags & info::kModuleIsCollectible) != 0;
}

}  // namespace hotwick::agent::coreclr
