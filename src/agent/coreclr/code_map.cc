#include "agent/coreclr/code_map.h"

#include <algorithm>
#include <array>

#include "agent/coreclr/code_layout.h"
#include "agent/coreclr/probes/woven_lines.h"
#include "agent/coreclr/ready_to_run.h"
#include "unwind/windows_unwind.h"

namespace hotwick::agent::coreclr {
namespace {

// Of the method's tiers, the one that begins nearest below `instruction`; or 0.
uintptr_t CodeStart(ComObject* info, FunctionId function, RejitId version, uintptr_t instruction) {
  constexpr uint32_t kMaxStarts = 256;
  std::array<uintptr_t, kMaxStarts> starts{};
  uint32_t count = 0;
  info::kGetNativeCodeStartAddresses(info, function, version, kMaxStarts, &count, starts.data());
  uintptr_t nearest = 0;
  for (const uintptr_t start : std::span(starts).first(std::min(count, kMaxStarts))) {
    if (start <= instruction) nearest = std::max(nearest, start);
  }
  return nearest;
}

}  // namespace

std::optional<Site> CodeMap::Recall(unwind::ProgramCounter pc, Witness witness) {
  if (const Site* site = RecallLasting(pc)) return *site;
  ForgetUnloaded();
  const Site* site = passing_.sites.Find(KeyOf(pc));
  if (site == nullptr) return std::nullopt;
  // Code that is still known has been there ever since it was seen.
  const uint64_t time_ns = witness.sample_time_ns;
  return time_ns >= site->seen_ns || gate_.IsFresh(time_ns) ? std::optional(*site) : std::nullopt;
}

void CodeMap::ForgetUnloaded() {
  const uint64_t unloads = gate_.unloads();
  const auto is_stranger = [&](FunctionId freed) {
    return freed != 0 && !passing_.methods.full() && passing_.methods.Find(freed) == nullptr;
  };
  while (unloads_ != unloads && is_stranger(gate_.FreedBy(unloads_))) ++unloads_;
  if (unloads_ == unloads) return;
  unloads_ = unloads;
  passing_.Forget();
  namer_.Forget();
}

std::optional<Site> CodeMap::Learn(unwind::ProgramCounter pc, Witness witness) {
  Reading reading;
  if (!Read(pc, witness, reading)) return std::nullopt;
  if (reading.form == wire::CodeForm::kUnknown && AddImageAround(pc.instruction()) &&
      !Read(pc, witness, reading)) {
    return std::nullopt;
  }
  Site site = reading.site;
  const auto method = MethodOf(reading.function, pc.instruction(), witness);
  if (!method) return site;
  if (!method->can_unload && reading.end != 0) AddRegion({reading.heap_start, reading.end, {}});
  site.symbol = method->symbol;
  site.call_name = method->call_name;
  site.async_key = method->async_key;
  site.dynamic = method->dynamic;
  site.seen_ns = witness.sample_time_ns;
  site.frame = FrameOf(*method, reading.form, reading.tier, reading.origin.il_offset);

  if (reading.origin.inlining_withheld) {
    names_.Note(
        "Inlined methods count as their callers: to see them, launch the program with hotwick, or "
        "start it with DOTNET_RichDebugInfo=1.");
  }
  if (reading.origin.too_large) {
    names_.Note("Some methods are too large for all their lines and inlined methods to be shown.");
  }
  std::array<wire::FrameId, Origin::kMaxInlined> storage;
  const auto inlined = std::span(storage).first(reading.origin.inlined_count);
  for (size_t i = 0; i < inlined.size(); ++i) {
    const IlPosition& position = reading.origin.inlined[i];
    const auto callee = MethodOf(position.function, pc.instruction(), witness);
    inlined[i] = callee ? FrameOf(*callee, wire::CodeForm::kInlined, 0, position.il_offset)
                        : wire::FrameId::kUnknown;
  }

  site.lasting = RegionAt(pc.instruction()) != nullptr;
  Cache& cache = site.lasting ? lasting_ : passing_;
  if (cache.sites.full() || cache.inlined.size() + inlined.size() > kMaxInlined)
    cache.ForgetSites();
  site.first_inlined = static_cast<uint32_t>(cache.inlined.size());
  if (cache.inlined.Append(inlined)) site.inlined_count = static_cast<uint8_t>(inlined.size());
  if (site.frame != wire::FrameId::kUnknown &&
      std::ranges::count(inlined, wire::FrameId::kUnknown) == 0) {
    cache.sites.Put(KeyOf(pc), site);
  }
  return site;
}

bool CodeMap::MayAsk(const RuntimeGate::Pass& pass, uintptr_t instruction, Witness witness) {
  if (pass.info() == nullptr) return false;
  const Region* region = RegionAt(instruction);
  if (region == nullptr) return witness.certain && gate_.IsFresh(witness.sample_time_ns);
  return witness.certain || instruction >= region->lowest_run;
}

bool CodeMap::Read(unwind::ProgramCounter pc, Witness witness, Reading& reading) {
  const RuntimeGate::Pass pass(gate_);
  RejitId version = 0;
  if (!MayAsk(pass, pc.instruction(), witness) ||
      !info::kGetFunctionFromIp3(pass.info(), pc.instruction(), &reading.function, &version)) {
    return false;
  }
  ForgetUnloaded();
  memory_.Forget();
  const auto code = FindCode(pass.info(), reading.function, version, pc.instruction());
  if (!code) return true;
  reading.form = code->form;
  if (Region* region = RegionAt(pc.instruction())) {
    region->lowest_run = std::min(region->lowest_run, pc.instruction());
  }
  if (code->form == wire::CodeForm::kCompiled) {
    DecodeCompiled(pass.info(), *code, pc, reading);
  } else {
    DecodePrecompiled(pass.info(), *code, pc, reading);
  }
  if (witness.callee == CallName::kUnknown) {
    reading.site.awaits_callee = reading.origin.inlined_count != 0;
  } else {
    const auto mapped_count = reading.origin.inlined_count;
    debug_info_.KeepOnlyCallers(reading.origin, [&](FunctionId inlined) {
      return namer_.MayCall(pass.info(), inlined, witness.callee);
    });
    if (reading.origin.inlined_count != mapped_count) reading.site.pruned_for = witness.callee;
  }
  if (version != 0 && !reading.origin.mapped_back) {
    reading.origin.il_offset = OwnIlOffset(version, reading.origin.il_offset);
  }
  return true;
}

std::optional<CodeMap::Method> CodeMap::MethodOf(FunctionId function, uintptr_t instruction,
                                                 Witness witness) {
  if (const Method* known = lasting_.methods.Find(function)) return *known;
  if (const Method* known = passing_.methods.Find(function)) return *known;
  MethodName name;
  {
    const RuntimeGate::Pass pass(gate_);
    if (!MayAsk(pass, instruction, witness)) return std::nullopt;
    namer_.Describe(pass.info(), function, name);
  }
  // Names can wait for the recorder, so the runtime is not held up for them.
  const auto role = name.is_stub ? wire::SymbolRole::kStub : wire::SymbolRole::kMethod;
  const auto mvid = name.mvid ? std::string_view(name.mvid->data(), sizeof(Mvid)) : "";
  const Method method{names_.Symbol(role, name.text.empty() ? "[unknown]" : name.text.view()),
                      names_.Assembly(name.assembly_path.view(), mvid),
                      name.token,
                      name.call_name,
                      AsyncKeyOf(name.text.view()),
                      name.can_unload,
                      name.is_dynamic};
  if (method.symbol == wire::SymbolId::kNone) return std::nullopt;
  (name.can_unload ? passing_ : lasting_).methods.Put(function, method);
  return method;
}

wire::SymbolId CodeMap::NameOf(const SampledType& type) {
  if (const wire::SymbolId* known = lasting_.types.Find(type.id)) return *known;
  MethodName name;
  if (const RuntimeGate::Pass pass(gate_); pass.info() != nullptr && gate_.IsFresh(type.time_ns)) {
    ForgetUnloaded();
    if (const wire::SymbolId* known = passing_.types.Find(type.id)) return *known;
    namer_.DescribeType(pass.info(), type.id, name);
  }
  const bool asked = !name.text.empty();
  if (!asked) AppendUtf16({type.name.data(), type.name.size()}, name.text);
  const wire::SymbolId symbol = names_.Symbol(wire::SymbolRole::kType, name.text.view());
  if (asked && symbol != wire::SymbolId::kNone) {
    (name.can_unload ? passing_ : lasting_).types.Put(type.id, symbol);
  }
  return symbol;
}

std::string_view CodeMap::Spell(const LockType& type) {
  if (type.id == 0) return {};
  if (type.id == lasting_spelled_) return spelled_.view();
  MethodName name;
  if (const RuntimeGate::Pass pass(gate_); pass.info() != nullptr && type.IsLoaded(gate_)) {
    ForgetUnloaded();
    namer_.DescribeType(pass.info(), type.id, name);
  }
  return KeepSpelled(type.id, name);
}

std::string_view CodeMap::SpellMethod(FunctionId function, uint64_t ran_at_ns) {
  if (function == 0) return {};
  if (function == lasting_spelled_) return spelled_.view();
  MethodName name;
  if (const RuntimeGate::Pass pass(gate_);
      pass.info() != nullptr &&
      (gate_.IsFresh(ran_at_ns) || lasting_.methods.Find(function) != nullptr)) {
    ForgetUnloaded();
    namer_.Describe(pass.info(), function, name);
  }
  return KeepSpelled(function, name);
}

std::string_view CodeMap::KeepSpelled(uintptr_t id, const MethodName& name) {
  spelled_ = name.text;
  lasting_spelled_ = name.can_unload || name.text.empty() ? 0 : id;
  return spelled_.view();
}

void CodeMap::DescribeLastArgument(ClassId type, MethodName& name) {
  const RuntimeGate::Pass pass(gate_);
  std::array<ClassId, 2> arguments{};
  uint32_t count = 0;
  if (pass.info() != nullptr &&
      info::kGetClassIdInfo2(pass.info(), type, nullptr, nullptr, nullptr, arguments.size(), &count,
                             arguments.data()) &&
      count - 1 < arguments.size()) {
    ForgetUnloaded();
    namer_.DescribeType(pass.info(), arguments[count - 1], name);
  }
}

wire::FrameId CodeMap::FrameOf(const Method& method, wire::CodeForm form, uint8_t tier,
                               uint32_t il_offset) {
  if (il_offset == kNoIlOffset) return names_.Frame(method.symbol, form, tier);
  return names_.IlFrame(method.symbol, form, tier, {method.assembly, method.token, il_offset});
}

std::optional<CodeMap::Code> CodeMap::FindCode(ComObject* info, FunctionId function,
                                               RejitId version, uintptr_t instruction) {
  const Region* region = RegionAt(instruction);
  if (region != nullptr && region->functions.count != 0) {
    return Code{region->functions, wire::CodeForm::kPrecompiled, region->debug_table};
  }
  const uintptr_t start = CodeStart(info, function, version, instruction);
  const auto code = ReadCodeHeader(memory_, start, function);
  if (code && unwind::FindRuntimeFunction(memory_, code->functions, instruction)) {
    return Code{code->functions, wire::CodeForm::kCompiled, code->debug_info};
  }
  return std::nullopt;
}

// The search is long, and asks the runtime nothing, so it is made outside the gate.
bool CodeMap::AddImageAround(uintptr_t instruction) {
  if (RegionAt(instruction) != nullptr) return false;
  const auto image = FindImageAround(source_, instruction);
  if (!image) return false;
  const uintptr_t base = image->functions.base;
  const uintptr_t debug_table =
      debug_info_.knows_format() ? FindDebugTable(memory_, base).value_or(0) : 0;
  AddRegion({base, base + image->size, image->functions, debug_table, instruction});
  return true;
}

void CodeMap::DecodeCompiled(ComObject* info, const Code& code, unwind::ProgramCounter pc,
                             Reading& reading) {
  const unwind::FunctionTable& table = code.functions;
  const auto body = unwind::RuntimeFunctionAt(memory_, table, 0);
  const auto entry = unwind::FindRuntimeFunction(memory_, table, pc.instruction());
  if (!body || !entry) return;
  reading.site.rule = unwind::WindowsRuleAt(memory_, table.base, *entry, pc);
  reading.site.in_funclet = entry->begin != body->begin;
  // The table's base is the start of the code heap, which belongs to one loader as a whole.
  reading.heap_start = table.base;
  reading.end = table.base + entry->end;
  const uintptr_t start = table.base + body->begin;
  reading.tier = tiers_.Of(info, memory_, start, reading.function);
  const auto offset = static_cast<uint32_t>(pc.instruction() - start);
  reading.origin = debug_info_.InCompiled(memory_, code.debug_info, reading.function, offset);
}

void CodeMap::DecodePrecompiled(ComObject* info, const Code& code, unwind::ProgramCounter pc,
                                Reading& reading) {
  const unwind::FunctionTable& table = code.functions;
  auto index = unwind::FindFunctionIndex(images_, table, pc.instruction());
  auto entry = index ? unwind::RuntimeFunctionAt(images_, table, *index) : std::nullopt;
  if (!index || !entry) return;
  reading.site.rule = unwind::WindowsRuleAt(images_, table.base, *entry, pc);
  // Funclets follow their body, which has the debug info for all.
  auto debug_info = FindDebugInfo(images_, code.debug_info, *index);
  // Without a table, the search would go on into a method that the runtime may not have prepared.
  while (!debug_info && code.debug_info != 0 && *index > 0) {
    entry = unwind::RuntimeFunctionAt(images_, table, --*index);
    FunctionId owner = 0;
    RejitId version = 0;
    if (!entry || !info::kGetFunctionFromIp3(info, table.base + entry->begin, &owner, &version) ||
        owner != reading.function) {
      return;
    }
    reading.site.in_funclet = true;
    debug_info = FindDebugInfo(images_, code.debug_info, *index);
  }
  if (!debug_info) return;
  const auto offset = static_cast<uint32_t>(pc.instruction() - table.base - entry->begin);
  reading.origin = debug_info_.InPrecompiled(images_, *debug_info, offset);
}

CodeMap::Region* CodeMap::RegionAt(uintptr_t address) {
  Region* after = std::ranges::upper_bound(regions_, address, {}, &Region::start);
  return after != regions_.begin() && address < after[-1].end ? after - 1 : nullptr;
}

void CodeMap::AddRegion(const Region& region) {
  Region* known = RegionAt(region.start);
  if (known != nullptr && known->start == region.start) {
    known->end = std::max(known->end, region.end);
  } else if (regions_.Push(region)) {
    Region* last = regions_.end() - 1;
    std::rotate(std::ranges::upper_bound(regions_.begin(), last, region.start, {}, &Region::start),
                last, regions_.end());
  }
}

}  // namespace hotwick::agent::coreclr
