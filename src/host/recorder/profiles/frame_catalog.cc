#include "host/recorder/profiles/frame_catalog.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <utility>

#include "host/os/digits.h"
#include "host/os/paths.h"
#include "wire/flight.h"

namespace hotwick::recorder {
namespace {

using recording::Frame;
using recording::FrameKind;

// Bounds what a flood of names can take of our memory.
constexpr size_t kMaxTextBytes = size_t{256} << 20;
constexpr size_t kMaxPathBytes = size_t{32} << 20;
constexpr uint32_t kMaxBuildIdBytes = 64;

constexpr std::array<std::string_view, 6> kRuntimeLibraries = {
    "libjvm.so",    "libjvmcicompiler.so", "libcoreclr.so",
    "libclrjit.so", "libclrgc.so",         "libclrgcexp.so"};

Frame Marker(std::string_view name) {
  return {.name = std::string(name),
          .kind = name == recording::kKernelFrame ? FrameKind::kKernel : FrameKind::kMarker,
          .unnamed = name == recording::kUnknownFrame};
}

template <typename Id, typename Item>
bool IsNext(Id id, const std::vector<Item>& items, size_t cap) {
  return static_cast<size_t>(id) == items.size() + 1 && items.size() < cap;
}

template <typename Id, typename Item>
Item* Lookup(Id id, std::vector<Item>& items) {
  const size_t index = static_cast<size_t>(id) - 1;
  return index < items.size() ? &items[index] : nullptr;
}

recording::CodeForm FormOf(wire::CodeForm form) {
  switch (form) {
    case wire::CodeForm::kInterpreted:
      return recording::CodeForm::kInterpreted;
    case wire::CodeForm::kInlined:
      return recording::CodeForm::kInlined;
    case wire::CodeForm::kPrecompiled:
      return recording::CodeForm::kPrecompiled;
    case wire::CodeForm::kCompiled:
      return recording::CodeForm::kCompiled;
    default:
      return recording::CodeForm::kUnknown;
  }
}

}  // namespace

uint32_t MarkerFrame(recording::Writer& writer, std::string_view name) {
  return writer.AddFrame(Marker(name));
}

void FrameCatalog::ListInUse(recording::InUse& in_use) const {
  for (const Epoch& epoch : epochs_) in_use.AddFrames(epoch.frames);
}

FrameCatalog::Epoch* FrameCatalog::FindEpoch(uint32_t number) {
  const auto found = std::ranges::find(epochs_, number, &Epoch::number);
  return found == epochs_.end() ? nullptr : &*found;
}

template <typename Id>
FrameCatalog::Epoch* FrameCatalog::EpochToDefine(Id id) {
  if (may_renew_ && wire::EpochOf(id) == wire::NextEpoch(epochs_.back().number) &&
      wire::NumberOf(id) == 1) {
    if (epochs_.size() == 3) epochs_.erase(epochs_.begin() + 1);
    epochs_.push_back({wire::EpochOf(id)});
    for (Module& module : modules_) module.names.clear();
  }
  Epoch& last = epochs_.back();
  return last.number == wire::EpochOf(id) && last.text_bytes <= kMaxTextBytes ? &last : nullptr;
}

void FrameCatalog::Define(const wire::RecordView& record) {
  bool kept = true;
  if (const auto module = record.As<wire::ModuleRecord>()) {
    kept = DefineModule(*module, record.TailOf(*module));
  } else if (const auto assembly = record.As<wire::AssemblyRecord>()) {
    kept = DefineAssembly(*assembly, record.TailOf(*assembly));
  } else if (const auto symbol = record.As<wire::SymbolRecord>()) {
    kept = DefineSymbol(*symbol, record.TailOf(*symbol));
  } else if (const auto native = record.As<wire::NativeFrameRecord>()) {
    kept = DefineFrame(*native);
  } else if (const auto named = record.As<wire::SymbolFrameRecord>()) {
    kept = DefineFrame(*named);
  } else if (const auto placed = record.As<wire::IlFrameRecord>()) {
    kept = DefineFrame(*placed);
  }
  if (!kept) drops_.Add(Drops::kDefinitions);
}

bool FrameCatalog::DefineModule(const wire::ModuleRecord& record, std::string_view tail) {
  if (!IsNext(record.id, modules_, wire::kMaxModules) || record.build_id_size > tail.size() ||
      (path_bytes_ += tail.size()) > kMaxPathBytes) {
    return false;
  }
  Module module{
      .path = std::string(tail.substr(record.build_id_size, PATH_MAX)),
      .build_id = os::Hex(tail.substr(0, std::min(record.build_id_size, kMaxBuildIdBytes)))};
  const bool is_runtime = std::ranges::count(kRuntimeLibraries, os::FileName(module.path)) != 0;
  module.kind = is_runtime ? FrameKind::kRuntime : FrameKind::kNative;
  module.symbols = symbolizer_.Open(pid_, module.path, module.build_id);
  modules_.push_back(std::move(module));
  return true;
}

bool FrameCatalog::DefineAssembly(const wire::AssemblyRecord& record, std::string_view tail) {
  if (!IsNext(record.id, assemblies_, wire::kMaxAssemblies) || record.mvid_size > tail.size() ||
      (path_bytes_ += tail.size()) > kMaxPathBytes) {
    return false;
  }
  assemblies_.push_back({.path = std::string(tail.substr(record.mvid_size)),
                         .mvid = std::string(tail.substr(0, record.mvid_size))});
  return true;
}

bool FrameCatalog::DefineSymbol(const wire::SymbolRecord& record, std::string_view tail) {
  Epoch* epoch = EpochToDefine(record.id);
  if (epoch == nullptr || !IsNext(wire::NumberOf(record.id), epoch->symbols, wire::kMaxSymbols) ||
      record.name_size > tail.size()) {
    return false;
  }
  const std::string_view name = tail.substr(0, record.name_size).substr(0, wire::kMaxNameBytes);
  const std::string_view file = tail.substr(record.name_size, wire::kMaxNameBytes);
  epoch->text_bytes += name.size() + file.size();
  epoch->symbols.push_back({std::string(name), std::string(file), record.role});
  return true;
}

template <typename Record>
bool FrameCatalog::DefineFrame(const Record& record) {
  Epoch* epoch = EpochToDefine(record.id);
  if (epoch == nullptr || !IsNext(wire::NumberOf(record.id), epoch->frames, wire::kMaxFrames)) {
    return false;
  }
  const Frame frame = FrameOf(record);
  epoch->text_bytes +=
      frame.name.size() + frame.source_file.size() + frame.module.size() + frame.build_id.size();
  if (taker_) taker_(frame);
  epoch->frames.push_back(taker_ ? UnknownFrame() : writer_.AddFrame(frame));
  return true;
}

[[gnu::cold]] uint32_t FrameCatalog::UnknownFrame() {
  return MarkerFrame(writer_, recording::kUnknownFrame);
}

Frame FrameCatalog::FrameOf(const wire::NativeFrameRecord& record) {
  Module* module = Lookup(record.module, modules_);
  if (module == nullptr) return Marker(recording::kUnknownFrame);
  const auto [entry, added] = module->names.try_emplace(record.address);
  std::optional<std::string>& name = entry->second;
  if (added) name = module->symbols->NameAt(record.address);
  if (!std::exchange(module->was_asked, true) && module->symbols->was_too_large()) {
    drops_.Add(Drops::kSymbolFiles);
  }
  return {
      .name = name ? *name : fmt::format("{}+{:#x}", os::FileName(module->path), record.address),
      .kind = module->kind,
      .unnamed = !name,
      .module = module->path,
      .build_id = module->build_id,
      .offset = record.address,
      .instruction = record.instruction};
}

Frame FrameCatalog::FrameOf(const wire::SymbolFrameRecord& record) {
  Epoch* epoch = FindEpoch(wire::EpochOf(record.symbol));
  const Symbol* symbol =
      epoch == nullptr ? nullptr : Lookup(wire::NumberOf(record.symbol), epoch->symbols);
  if (symbol == nullptr || symbol->name.empty()) return Marker(recording::kUnknownFrame);
  if (symbol->role == wire::SymbolRole::kBrokenReason) {
    return Marker(fmt::format("{}{}]", recording::kBrokenFramePrefix, symbol->name));
  }
  if (symbol->role == wire::SymbolRole::kType) return {symbol->name, FrameKind::kType};
  return {
      .name = symbol->name,
      .kind = symbol->role == wire::SymbolRole::kMethod ? FrameKind::kManaged : FrameKind::kRuntime,
      .form = FormOf(record.form),
      .tier = record.tier,
      .source_file = symbol->source_file,
      .line = record.line,
      .inexact = record.inexact != 0};
}

Frame FrameCatalog::FrameOf(const wire::IlFrameRecord& record) {
  Frame frame = FrameOf(
      wire::SymbolFrameRecord{.symbol = record.symbol, .form = record.form, .tier = record.tier});
  const symbols::PortablePdb* pdb = PdbOf(record.place.assembly);
  if (pdb == nullptr || frame.kind != FrameKind::kManaged) return frame;
  if (auto source = pdb->LineAt(record.place.method_token, record.place.offset)) {
    frame.source_file = std::move(source->file);
    frame.line = source->line;
  }
  return frame;
}

const symbols::PortablePdb* FrameCatalog::PdbOf(wire::AssemblyId id) {
  Assembly* assembly = Lookup(id, assemblies_);
  if (assembly == nullptr) return nullptr;
  if (!std::exchange(assembly->searched, true)) {
    size_t left = pdb_budget_;
    auto pdb = symbolizer_.OpenPdb(pid_, assembly->path, assembly->mvid, left);
    // One that is too large does not keep out the smaller ones.
    if (pdb || left != 0) {
      pdb_budget_ = left;
    } else {
      drops_.Add(Drops::kSymbolFiles);
    }
    if (pdb) assembly->pdb = std::make_unique<symbols::PortablePdb>(std::move(*pdb));
  }
  return assembly->pdb.get();
}

Stack FrameCatalog::StackOf(std::string_view ids, bool truncated) {
  const size_t count = std::min<size_t>(ids.size() / sizeof(wire::FrameId), wire::kMaxDepth);
  Stack stack;
  stack.reserve(count + 2);
  if (truncated) stack.push_back(MarkerFrame(writer_, recording::kTruncatedFrame));
  stack.resize(stack.size() + count);
  uint32_t* next = stack.data() + stack.size();
  for (size_t index = 0; index < count; ++index) {
    wire::FrameId id{};
    std::memcpy(&id, ids.data() + index * sizeof(id), sizeof(id));
    Epoch* epoch = FindEpoch(wire::EpochOf(id));
    const uint32_t* frame = epoch == nullptr ? nullptr : Lookup(wire::NumberOf(id), epoch->frames);
    *--next = frame != nullptr ? *frame : UnknownFrame();
  }
  if (count == 0) stack.push_back(UnknownFrame());
  return stack;
}

void FrameCatalog::CutCallback(Stack& stack) const {
  const auto last = std::find_if(stack.rbegin(), stack.rend() - 1, [&](uint32_t frame) {
    return writer_.KindOf(frame) == recording::FrameKind::kManaged;
  });
  stack.erase(last.base(), stack.end());
}

void FrameCatalog::CutDispatch(Stack& stack) const {
  const auto dispatches = [&](uint32_t frame) {
    return writer_.NameOf(frame).starts_with("System.Runtime.EH.");
  };
  const auto last = std::find_if(stack.rbegin(), stack.rend() - 1, dispatches);
  if (last == stack.rend() - 1) return;
  stack.erase(last.base(), stack.end());
  while (stack.size() > 1 && dispatches(stack.back())) stack.pop_back();
  CutCallback(stack);
}

}  // namespace hotwick::recorder
