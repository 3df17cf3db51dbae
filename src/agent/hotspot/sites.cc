#include "agent/hotspot/sites.h"

#include <algorithm>

#include "agent/hotspot/inlined_loops.h"
#include "agent/hotspot/stub_names.h"
#include "unwind/instructions.h"

namespace hotwick::hotspot {
namespace {

using unwind::FollowsCall;
using unwind::ProgramCounter;

constexpr size_t kMaxInlining = 256;
constexpr size_t kMaxPooledFrames = (size_t{1} << 20) - kMaxInlining;
constexpr std::string_view kDispatchStubs = "vtable chunks";

bool Has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

CodeKind KindOfStub(std::string_view name) {
  if (Has(name, "adapters")) return CodeKind::kAdapter;
  if (Has(name, "thaw") || Has(name, "returnBarrier")) return CodeKind::kThaw;
  if (Has(name, "xception") || Has(name, "rethrow")) return CodeKind::kExceptionStub;
  return CodeKind::kStub;
}

}  // namespace

Sites::Sites(const Layout& layout, const unwind::Memory& process, agent::Names& names,
             MethodNames& methods, const OldCode& old_code)
    : layout_(layout),
      process_(process),
      names_(names),
      methods_(methods),
      old_code_(old_code),
      code_(layout, process),
      side_tables_(process) {}

std::optional<Site> Sites::Find(ProgramCounter pc) {
  if (interpreter_.Contains(pc.address())) return Site{.kind = CodeKind::kInterpreter};
  if (const Site* known = Known(pc)) return *known;
  if (sites_.full() || frames_.size() > kMaxPooledFrames) Forget();
  auto site = Resolve(pc);
  if (!site || site->kind == CodeKind::kInterpreter) return site;
  // The blob may have been replaced while it was being read.
  if (StampOf(*site) != site->stamp) return std::nullopt;
  site->unloadings = static_cast<uint32_t>(methods_.sampled_unloadings());
  // A late walk may have put the sampled method's name to its successor's code.
  if (!methods_.IsLate() && std::ranges::count(FramesOf(*site), wire::FrameId::kUnknown) == 0) {
    sites_.Put(KeyOf(pc), *site);
  } else {
    sites_.Erase(KeyOf(pc));
  }
  return site;
}

void Sites::RememberRule(ProgramCounter pc, const unwind::Rule& rule) {
  if (Site* site = sites_.Find(KeyOf(pc))) site->rule = rule;
}

bool Sites::IsReturnAddress(uintptr_t address) {
  if (interpreter_.Contains(address)) {
    return !interpreter_.FramelessAt(address) || FollowsCall(code_, address);
  }
  const auto site = Find(ProgramCounter::AfterCall(address));
  return site && (site->is_return_address || site->kind == CodeKind::kInterpreter);
}

bool Sites::IsCallSite(uintptr_t blob, uintptr_t address) {
  const auto offset = static_cast<int32_t>(address - code_.Locate(blob, layout_.blob.code));
  const auto found = DebugInfoOf(blob).FirstAtOrAfter(offset);
  return found && found->code_offset == offset && found->scope != 0;
}

std::optional<Site> Sites::Resolve(ProgramCounter pc) {
  const auto blob = code_.FindBlob(pc.address());
  if (!blob || pc.address() < code_.Locate(*blob, layout_.blob.code)) return std::nullopt;
  const BlobName name = NameOf(*blob);
  if (name.view() == "Interpreter") {
    interpreter_.Read(layout_.interpreter, code_, process_);
    if (!interpreter_.Contains(pc.address())) return std::nullopt;
    return Site{.kind = CodeKind::kInterpreter};
  }
  const int32_t frame_words = std::max(code_.Get<int32_t>(*blob + layout_.blob.frame_words), 0);
  Site site{.blob = *blob,
            .frame_bytes = static_cast<uint32_t>(frame_words * sizeof(uintptr_t)),
            .first_frame = static_cast<uint32_t>(frames_.size()),
            .is_return_address = pc.after_call() && FollowsCall(code_, pc.address())};
  if (name.view() == "nmethod") site.kind = CodeKind::kCompiled;
  if (name.view() == "native nmethod") site.kind = CodeKind::kNativeWrapper;
  site.stamp = StampOf(site);
  if (site.in_nmethod()) {
    ResolveNmethod(pc, site);
  } else {
    ResolveStub(pc, name, site);
  }
  return site;
}

void Sites::ResolveNmethod(ProgramCounter pc, Site& site) {
  const Layout::Nmethod& layout = layout_.nmethod;
  const uintptr_t blob = site.blob;
  std::optional<uint32_t> bytecode_index;
  if (site.kind == CodeKind::kCompiled) {
    if (pc.after_call() &&
        (pc.address() == code_.Locate(blob, layout.deopt_handler) ||
         pc.address() == code_.Locate(blob, layout.method_handle_deopt_handler))) {
      site.kind = CodeKind::kDeoptHandler;
      site.is_return_address = true;
    }
    const auto offset = static_cast<int32_t>(pc.address() - code_.Locate(blob, layout_.blob.code));
    const DebugInfo info = DebugInfoOf(blob);
    const auto found = info.FirstAtOrAfter(pc.after_call() ? offset : offset + 1);
    const bool in_prolog = offset <= code_.Get<int16_t>(blob + layout_.blob.frame_complete);
    if (found && found->scope != 0 && found->code_offset == offset) {
      site.is_return_address = true;
      site.rule = {.fp = unwind::Rule::Fp::kAtCfa,
                   .cfa_offset = static_cast<int32_t>(site.frame_bytes),
                   .fp_offset = unwind::Rule::FramePointer().fp_offset};
    }
    site.at_call = pc.after_call() && site.rule;
    site.inexact = !in_prolog && !site.at_call && old_code_.Has(blob, site.stamp);
    if (in_prolog) bytecode_index = 0;
    if (found && (!in_prolog || site.rule)) bytecode_index = AddScopes(info, found->scope, site);
  }
  AddFrame(
      methods_.CompiledFrame(code_.Get(blob + layout.method), site.stamp, wire::CodeForm::kCompiled,
                             code_.Get<uint8_t>(blob + layout.tier), bytecode_index, site.inexact),
      site);
  if (observer_ != nullptr && site.kind == CodeKind::kCompiled) ResolveOwner(pc, site);
}

void Sites::ResolveOwner(ProgramCounter pc, Site& site) {
  const uintptr_t method = code_.Get(site.blob + layout_.nmethod.method);
  if (methods_.ModifiableClassOf(method) == 0) return;
  site.owner = method;
  site.in_own_loop = !pc.after_call() && site.frame_count == 1 &&
                     (code_.Get<int32_t>(site.blob + layout_.nmethod.entry_index) >= 0 ||
                      LoopsLong(method, layout_.methods, process_));
  if (!site.in_own_loop || !site.inexact) return;
  const bool* known = inlines_a_loop_.Find(site.stamp);
  if (known == nullptr) {
    if (inlines_a_loop_.full()) inlines_a_loop_.Clear();
    known = inlines_a_loop_.Put(site.stamp,
                                InlinesALoop(DebugInfoOf(site.blob), layout_.methods, process_));
  }
  site.in_own_loop = known == nullptr || !*known;
}

// Adds all but the outermost scope, which is the compiled method's own, and gives its position.
std::optional<uint32_t> Sites::AddScopes(const DebugInfo& info, uint32_t scope, Site& site) {
  const auto tier = code_.Get<uint8_t>(site.blob + layout_.nmethod.tier);
  while (scope != 0 && site.frame_count < kMaxInlining - 2) {
    const auto inner = info.ReadScope(scope);
    if (inner && inner->caller == 0) return inner->bytecode_index;
    AddFrame(inner ? methods_.CompiledFrame(inner->method, site.stamp, wire::CodeForm::kInlined,
                                            tier, inner->bytecode_index)
                   : wire::FrameId::kUnknown,
             site);
    if (inner && methods_.ModifiableClassOf(inner->method) != 0) site.owner = inner->method;
    scope = inner ? inner->caller : 0;
  }
  if (scope != 0) AddFrame(wire::FrameId::kUnknown, site);
  return std::nullopt;
}

void Sites::ResolveStub(ProgramCounter pc, BlobName name, Site& site) {
  if (pc.after_call() && process_.Load(layout_.calls.call_stub_return) == pc.address()) {
    site.kind = CodeKind::kCallStubReturn;
    site.is_return_address = true;
    return;
  }
  site.kind = KindOfStub(name.view());
  const bool has_named_stubs = site.frame_bytes == 0 && name.view() != kDispatchStubs;
  // A stub that is not within this blob lay in one that has been freed.
  const auto stub = has_named_stubs ? FindStub(pc.address()) : std::nullopt;
  if (stub && stub->start > site.blob && stub->end <= site.blob + site.stamp) {
    name = stub->name;
    if (site.kind == CodeKind::kStub) site.kind = KindOfStub(name.view());
    if (site.kind == CodeKind::kThaw && pc.after_call() && pc.address() == stub->start) {
      site.kind = CodeKind::kReturnBarrier;
      site.is_return_address = true;
      return;
    }
  }
  AddFrame(name.empty() ? wire::FrameId::kUnknown : names_.StubFrame(name.view()), site);
}

void Sites::AddFrame(wire::FrameId frame, Site& site) {
  if (frames_.Push(frame)) ++site.frame_count;
}

DebugInfo Sites::DebugInfoOf(uintptr_t blob) {
  const Layout::Nmethod& layout = layout_.nmethod;
  const DebugInfo::Tables tables{code_.Locate(blob, layout.pcs), code_.Locate(blob, layout.pcs_end),
                                 code_.Locate(blob, layout.scopes),
                                 code_.Locate(blob, layout.metadata)};
  if (code_.Contains(tables.pcs)) return {layout, code_, tables};
  const auto compile_id = code_.Get<uint32_t>(blob + layout.compile_id);
  if (std::exchange(side_tables_compile_id_, compile_id) != compile_id) side_tables_.Forget();
  return {layout, side_tables_, tables};
}

Sites::BlobName Sites::NameOf(uintptr_t blob) {
  const uintptr_t address = code_.Get(blob + layout_.blob.name);
  if (const BlobName* known = common_names_.Find(address)) return *known;
  BlobName name;
  side_tables_.Forget();
  for (size_t size = 0; name.size() == size; ++size) {
    const char letter = side_tables_.Load<char>(address + size).value_or('\0');
    if (letter != '\0') name.Append(letter);
  }
  side_tables_.Forget();
  if (name.view().ends_with("nmethod") || name.view() == kDispatchStubs)
    common_names_.Put(address, name);
  return name;
}

}  // namespace hotwick::hotspot
