#include "agent/coreclr/probes/rejits.h"

#include <utility>

#include "agent/coreclr/probes/weave_method.h"
#include "agent/coreclr/probes/woven_lines.h"

namespace hotwick::agent::coreclr {
namespace {

uint64_t KeyOf(ModuleId module, Token method) { return MethodDefinition{module, method}.key(); }

// It lasts as long as the process. One session at a time uses it.
struct Renewed : base::PageAllocated {
  base::FlatMap<bool> methods{1 << 16};
};
constinit Renewed* g_renewed = nullptr;

// COR_PRF_METHOD.
struct ListedMethod {
  ModuleId module;
  Token token;
};
constexpr ComMethod<7, uint32_t, ListedMethod*, uint32_t*> kNextMethod;

void NoteUnseenInliners() {
  probes::Note(
      "Some methods that have inlined a probed one were not recompiled, so their calls of it are "
      "not seen.");
}

}  // namespace

void NoteSlowCallers() {
  probes::Note(
      "Some callers of the probed methods could not be given fast code again, and may stay a "
      "little slower.");
}

struct Rejits::Batch {
  base::Array<ModuleId> modules{kMaxMethods};
  base::Array<Token> tokens{kMaxMethods};

  void Add(ModuleId module, Token token) {
    if (modules.Push(module) && !tokens.Push(token)) modules.Truncate(tokens.size());
  }
  uint32_t size() const { return static_cast<uint32_t>(tokens.size()); }
};

template <typename Test>
void Rejits::Gather(Batch& batch, Test wanted) {
  const base::Mutex::Lock lock(mutex_);
  methods_.ForEach([&](uint64_t /*key*/, Method& method) {
    if (wanted(method)) batch.Add(method.module, method.token);
  });
}

const Rejits::Method* Rejits::FindProbed(ModuleId module, Token method) {
  const Method* found = methods_.Find(KeyOf(module, method));
  return found != nullptr && found->point != 0 ? found : nullptr;
}

bool Rejits::HasBody(ModuleId module, Token method) { return PointIn(module, method) != 0; }

bool Rejits::HasBodyIn(ModuleId module) {
  Batch batch;
  Gather(batch, [&](const Method& method) { return method.point != 0 && method.module == module; });
  return batch.size() != 0;
}

PointId Rejits::PointIn(ModuleId module, Token method) {
  const base::Mutex::Lock lock(mutex_);
  const Method* found = FindProbed(module, method);
  return found == nullptr ? 0 : found->point;
}

bool Rejits::Add(ModuleId module, Token method, PointId point, const rewrite::il::WovenBody& body) {
  const base::Mutex::Lock lock(mutex_);
  const Method added{.module = module,
                     .token = method,
                     .point = point,
                     .first_byte = static_cast<uint32_t>(bytes_.size()),
                     .byte_count = static_cast<uint32_t>(body.bytes.size()),
                     .first_entry = static_cast<uint32_t>(entries_.size()),
                     .entry_count = static_cast<uint32_t>(body.map.size())};
  return bytes_.Append(body.bytes.view()) && entries_.Append(body.map.view()) &&
         methods_.Put(KeyOf(module, method), added) != nullptr;
}

bool Rejits::RequestWithInliners(const Batch& batch) {
  // The second flag has each inliner's IL asked for too, which is the only way to learn of it.
  constexpr uint32_t kBlockInlining = 0x1;
  constexpr uint32_t kInliningCallbacks = 0x2;
  return batch.size() == 0 ||
         info::kRequestRejitWithInliners(info_, kBlockInlining | kInliningCallbacks, batch.size(),
                                         batch.modules.data(), batch.tokens.data());
}

bool Rejits::Request() {
  Batch batch;
  Gather(batch, [](Method& method) {
    return method.point != 0 && !std::exchange(method.requested, true);
  });
  has_requested_ |= batch.size() != 0;
  return RequestWithInliners(batch);
}

bool Rejits::RequestInlinersIn(ModuleId module) {
  constexpr auto kNotAfterAttach = static_cast<Hresult>(0x8013136f);
  Batch probed;
  Gather(probed, [](const Method& method) { return method.point != 0; });
  Batch inliners;
  for (size_t i = 0; i < probed.size(); ++i) {
    int32_t incomplete = 0;
    ComObject* list = nullptr;
    const Hresult status = info::kEnumNgenModuleMethodsInliningThisMethod.StatusOf(
        info_, module, probed.modules[i], probed.tokens[i], &incomplete, &list);
    if (status < 0) return status != kNotAfterAttach;
    ListedMethod inliner{};
    for (uint32_t count = 0; kNextMethod(list, 1, &inliner, &count) && count == 1;) {
      inliners.Add(inliner.module, inliner.token);
    }
    kRelease(list);
  }
  if (inliners.size() != 0 && !info::kRequestRejit(info_, inliners.size(), inliners.modules.data(),
                                                   inliners.tokens.data())) {
    NoteUnseenInliners();
  }
  return true;
}

void Rejits::RequestAgain(ModuleId module) {
  Batch batch;
  Gather(batch, [&](const Method& method) { return method.point != 0 && method.module == module; });
  if (!RequestWithInliners(batch)) NoteUnseenInliners();
}

// An inliner that has not run since is not known here. It is compiled anew at its next call.
void Rejits::RevertAll() {
  {
    const base::Mutex::Lock lock(mutex_);
    reverted_ = true;
  }
  if (overflowed_) NoteSlowCallers();
  Batch batch;
  Gather(batch, [](const Method& /*method*/) { return true; });
  if (batch.size() != 0 && !info::kRequestRevert(info_, batch.size(), batch.modules.data(),
                                                 batch.tokens.data(), nullptr)) {
    probes::Note(
        "The runtime did not give the probed methods their old code back. Their probes are off, "
        "but they stay a little slower.");
  }
}

void Rejits::ListProbed(base::Array<MethodDefinition>& methods) {
  const base::Mutex::Lock lock(mutex_);
  methods_.ForEach([&](uint64_t /*key*/, const Method& method) {
    if (method.point != 0) (void)methods.Push({method.module, method.token});
  });
}

void Rejits::Renew(std::span<const MethodDefinition> methods) {
  if (g_renewed == nullptr && !methods.empty()) g_renewed = new Renewed;
  if (g_renewed == nullptr) return;
  Batch batch;
  Gather(batch, [](const Method& method) {
    return g_renewed->methods.Find(KeyOf(method.module, method.token)) != nullptr;
  });
  for (const MethodDefinition& method : methods) {
    if (g_renewed->methods.Put(method.key(), true) == nullptr) NoteSlowCallers();
    batch.Add(method.module, method.token);
  }
  if (batch.size() != 0 &&
      !info::kRequestRejit(info_, batch.size(), batch.modules.data(), batch.tokens.data())) {
    NoteSlowCallers();
  }
}

bool Rejits::WillRevert(MethodDefinition method) {
  const base::Mutex::Lock lock(mutex_);
  return methods_.Find(method.key()) != nullptr;
}

void Rejits::Supply(ModuleId module, Token method, ComObject* control) {
  rewrite::il::WovenBody body;
  {
    const base::Mutex::Lock lock(mutex_);
    if (reverted_) return;
    const Method* found = FindProbed(module, method);
    if (found == nullptr) {
      overflowed_ |=
          methods_.Put(KeyOf(module, method), {.module = module, .token = method}) == nullptr;
      return;
    }
    if (!body.map.Append(entries_.view().subspan(found->first_entry, found->entry_count)) ||
        !body.bytes.Append(bytes_.view().subspan(found->first_byte, found->byte_count))) {
      body.bytes.Clear();
    }
  }
  if (body.bytes.empty() || !HandOver(body, control)) {
    probes::Note("Memory ran out while a method was recompiled, so its calls are not seen.");
  }
}

void Rejits::KeepLines(ModuleId module, Token method, RejitId version) {
  const base::Mutex::Lock lock(mutex_);
  const Method* found = reverted_ ? nullptr : FindProbed(module, method);
  if (found == nullptr) return;
  KeepWovenLines(version, entries_.view().subspan(found->first_entry, found->entry_count));
}

}  // namespace hotwick::agent::coreclr
