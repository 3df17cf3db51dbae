#include "agent/coreclr/probes/late_callers.h"

#include <algorithm>

#include "agent/coreclr/probes/rejits.h"
#include "agent/coreclr/probes/weave_image.h"
#include "base/hash.h"
#include "base/sort.h"
#include "rewrite/il/method_body.h"

namespace hotwick::agent::coreclr {
namespace {

namespace il = rewrite::il;

// A virtual call shares only a name with its target, and an explicit implementation has its
// interface's name in front.
uint64_t VirtualKeyOf(ModuleImage& image, Token method) {
  const std::string_view name = image.NameOf(method);
  return base::HashText(base::Tail(name, name.rfind('.') + 1)) | 1;
}

uint64_t DirectKeyOf(ModuleImage& image, Token method) {
  return base::HashText(image.NameOf(image.TypeOf(method)), VirtualKeyOf(image, method)) | 1;
}

// 0 for a method that is never inlined.
uint64_t KeyOfTarget(ModuleImage& image, Token method, il::MethodBody& body) {
  constexpr uint32_t kNoInlining = 0x8;
  constexpr uint32_t kVirtual = 0x40;
  const auto cell = [&](uint8_t column) {
    return image.tables().Cell({0x06, column}, RowIn(method));
  };
  const auto catches = [](const auto& clause) { return clause.kind == il::ClauseKind::kCatch; };
  if ((cell(1) & kNoInlining) != 0 || !body.Read(image.BodyOf(method)) ||
      std::ranges::any_of(body.clauses(), catches)) {
    return 0;
  }
  return (cell(2) & kVirtual) != 0 ? VirtualKeyOf(image, method) : DirectKeyOf(image, method);
}

bool CallsAny(ModuleImage& image, const il::MethodBody& body, base::FlatMap<bool>& targets) {
  return std::ranges::any_of(body.instructions(), [&](const il::Instruction& instruction) {
    if (instruction.op != il::Op::kCall && instruction.op != il::Op::kCallvirt &&
        instruction.op != il::Op::kNewobj) {
      return false;
    }
    Token callee = instruction.operand;
    if (il::TableOf(callee) == il::Table::kMethodSpec) callee = image.ParentOf(callee);
    return targets.Find(VirtualKeyOf(image, callee)) != nullptr ||
           targets.Find(DirectKeyOf(image, callee)) != nullptr;
  });
}

}  // namespace

LateCallers::Method* LateCallers::Add(MethodDefinition method) {
  if (closed_) return nullptr;
  Method* known = methods_.Find(method.key());
  return known != nullptr ? known : methods_.Put(method.key(), {method});
}

void LateCallers::AddCompiled(MethodDefinition method) {
  const base::Mutex::Lock lock(mutex_);
  if (Method* added = Add(method)) added->compiled = true;
}

void LateCallers::AddInlined(MethodDefinition caller, MethodDefinition callee) {
  const base::Mutex::Lock lock(mutex_);
  if (Add(caller) == nullptr || Add(callee) == nullptr) return;
  inlinings_.Put(base::Hash(caller.key(), callee.key()), {caller.key(), callee.key()});
}

template <typename Visit>
void LateCallers::ForEachByModule(base::Array<MethodDefinition>& methods, Visit visit) {
  base::HeapSort(methods, {}, &MethodDefinition::module);
  std::unique_ptr<ModuleImage> image;
  ModuleId last = 0;
  for (const MethodDefinition& method : methods) {
    if (std::exchange(last, method.module) != method.module) {
      image = catalog_.IsLasting(method.module) ? ModuleImage::Open(catalog_, last) : nullptr;
    }
    if (image == nullptr || !image->tables().Has(method.token)) continue;
    visit(*image, method);
    image->Forget();
  }
}

void LateCallers::MarkInliners() {
  for (bool changed = true; std::exchange(changed, false);) {
    inlinings_.ForEach([&](uint64_t /*key*/, const Inlining& inlining) {
      if (!methods_.Find(inlining.callee)->calls) return;
      changed |= !std::exchange(methods_.Find(inlining.caller)->calls, true);
    });
  }
}

void LateCallers::Find(std::span<const MethodDefinition> probed,
                       base::Array<MethodDefinition>& found) {
  {
    const base::Mutex::Lock lock(mutex_);
    closed_ = true;
  }
  base::Array<MethodDefinition> methods(kMaxMethods);
  base::FlatMap<bool> targets(kMaxMethods);
  il::MethodBody body;
  if (methods_.size() == 0 || !methods.Append(probed)) return;
  ForEachByModule(methods, [&](ModuleImage& image, MethodDefinition method) {
    targets.Put(KeyOfTarget(image, method.token, body), true);
  });
  if (targets.size() == 0) return;
  if (methods_.full() || inlinings_.full()) NoteSlowCallers();

  methods.Clear();
  methods_.ForEach(
      [&](uint64_t /*key*/, Method& method) { (void)methods.Push(method.definition); });
  ForEachByModule(methods, [&](ModuleImage& image, MethodDefinition method) {
    methods_.Find(method.key())->calls =
        body.Read(image.BodyOf(method.token)) && CallsAny(image, body, targets);
  });
  MarkInliners();
  ForEachByModule(methods, [&](ModuleImage& /*image*/, MethodDefinition definition) {
    const Method& method = *methods_.Find(definition.key());
    if (method.compiled && method.calls) (void)found.Push(definition);
  });
}

}  // namespace hotwick::agent::coreclr
