#include "agent/coreclr/heap_mapper.h"

#include <algorithm>
#include <utility>

#include "agent/core/code_mapper.h"
#include "agent/core/shortfalls.h"
#include "agent/coreclr/code_heaps.h"
#include "agent/coreclr/debug_info.h"
#include "agent/coreclr/live_modules.h"
#include "agent/coreclr/method_namer.h"
#include "agent/coreclr/prepared_methods.h"
#include "agent/coreclr/ready_to_run.h"
#include "arch/agent/coreclr/machine.h"
#include "base/known_runtimes.h"
#include "base/sort.h"

namespace hotwick::agent::coreclr {

constinit CallbackSlot<CodeListener> g_code_listener;

namespace {

using base::kNsPerMs;
using wire::CodeKind;

constexpr size_t kWord = sizeof(uintptr_t);

class HeapMapper final : public CodeMapper, CodeListener {
 public:
  HeapMapper(int runtime_major, EventPipe& pipe, RuntimeGate& gate, const ThreadObjects& threads,
             const WatchContext& context)
      : CodeMapper(context),
        runtime_major_(runtime_major),
        pipe_(pipe),
        gate_(gate),
        threads_(threads),
        modules_(runtime_major),
        window_(memory_),
        nearby_(memory_),
        namer_(runtime_major, memory_),
        debug_info_(runtime_major) {}
  ~HeapMapper() override { g_code_listener.Empty(); }

  std::string_view Start() override {
    if (runtime_major_ > base::kNewestDotnet) {
      return "hotwick does not know the code of a .NET after 10; start the program with "
             "DOTNET_PerfMapEnabled=1";
    }
    if (!memory_.Works() || !ListCodeMappings(mappings_)) {
      return "it may not read its own memory through /proc; mount that, and allow process_vm_readv";
    }
    g_code_listener.Fill(*this);
    return {};
  }

 private:
  struct Image {
    ModuleId module;
    uint64_t loaded_ns;
    unwind::PeImage file;
    uintptr_t debug_table;
    uintptr_t object;
    uintptr_t prepared_field;
  };

  void OnModuleLoaded(ModuleId module) override { modules_.OnLoaded(module); }

  // The two waits are as long as those for the walker.
  void BeforeAssemblyUnload(uintptr_t assembly) override {
    AwaitLook(100 * kNsPerMs);
    ModuleId module = 0;
    if (ComObject* info = pipe_.info();
        info != nullptr &&
        info::kGetAssemblyInfo(info, assembly, 0, nullptr, nullptr, nullptr, &module)) {
      modules_.OnUnloading(module);
    }
  }
  void BeforeModuleUnload(ModuleId module) override { modules_.OnUnloading(module); }
  void BeforeDynamicMethodUnload() override { AwaitLook(20 * kNsPerMs); }

  void OnDynamicMethodUnload(FunctionId function) override {
    const base::Mutex::Lock lock(freed_mutex_);
    if (!freed_.Push(function)) ReportShortfall(Shortfall::kCodeMap);
  }

  bool Look() override {
    // Until the attach is complete, no callback would tell of an unload.
    if (!threads_.complete()) return false;
    // The listing takes the runtime's locks, so it is made outside the gate.
    ComObject* info = pipe_.info();
    if (info == nullptr || !ListCodeMappings(mappings_)) return false;
    listed_ = listed_ ||
              ForEachListed(info, info::kEnumModules, [&](ModuleId id) { modules_.OnListed(id); });
    if (!listed_) return false;
    ForgetUnloaded();
    for (const AddressRange& mapping : mappings_) SeeMapping(mapping);
    modules_.TakeNew(new_modules_);
    for (const LiveModules::Module& module : new_modules_) AddImage(module);
    for (Image& image : images_) SeeImage(image);
    return true;
  }

  // New code can have the address, the header and the id of what was freed.
  void ForgetUnloaded() {
    base::Array<FunctionId> freed(kMaxFreed);
    {
      const base::Mutex::Lock lock(freed_mutex_);
      freed.Swap(freed_);
    }
    const bool module_went =
        std::exchange(module_unloads_, gate_.module_unloads()) != module_unloads_;
    if (!module_went && freed.empty()) return;
    base::HeapSort(freed);
    size_t unseen = freed.size();
    ForEachPiece([&](Piece& piece) {
      if (piece.stamp != 0 && std::ranges::binary_search(freed, piece.owner)) {
        piece.stamp = 0;
        unseen -= std::min<size_t>(unseen, 1);
      } else if (module_went && piece.can_unload) {
        Doubt(piece);
      }
    });
    CountMissed(static_cast<uint32_t>(unseen));
  }

  void SeeMapping(AddressRange mapping) {
    constexpr uintptr_t kLowestPointer = 1 << 16;
    constexpr uintptr_t kHighestPointer = uintptr_t{1} << kAddressBits;
    window_.Open(mapping);
    uintptr_t gap = mapping.start;
    // A heap of dynamic methods has no stubs, only the remains of its dead.
    bool has_stubs = true;
    for (uintptr_t at = mapping.start + kCodeAlignment; at < mapping.end; at += kCodeAlignment) {
      const uintptr_t header = window_.Load(at - kWord).value_or(0);
      if (header % kWord != 0 || header < kLowestPointer || header >= kHighestPointer) continue;
      const uintptr_t end = SeeMethod(mapping, at, header);
      if (end == 0) continue;
      has_stubs &= header < end || !mapping.Holds(header);
      if (has_stubs) SeeStubs({gap, at - kWord});
      gap = end;
      at = end / kCodeAlignment * kCodeAlignment;
    }
    if (has_stubs) SeeStubs({gap, mapping.end});
  }

  // Returns its end, or 0 if there is none.
  uintptr_t SeeMethod(AddressRange mapping, uintptr_t start, uintptr_t header) {
    if (Piece* known = Find(start); known != nullptr && known->sent && known->stamp == header) {
      Keep(*known);
      return start + known->size;
    }
    nearby_.Forget();
    const auto method = HeapMethodAt(nearby_, mapping, start);
    if (!method) return 0;
    // Live methods may lie within what a dead one took.
    if (method->freed) return start;
    Piece* piece = See(start, {.start = start,
                               .size = static_cast<uint32_t>(method->end - start),
                               .stamp = header,
                               .owner = method->function});
    if (piece == nullptr) return method->end;
    piece->owner = method->function;
    MethodName name;
    if (const RuntimeGate::Pass pass(gate_); pass.info() != nullptr && MayAsk(mapping, *method)) {
      Describe(pass.info(), method->function, name);
      piece->can_unload = name.can_unload;
    }
    if (name.is_stub) piece->kind = CodeKind::kStub;
    SendMethod(*piece, name, [&](uint32_t offset) {
      return debug_info_.InCompiled(nearby_, method->debug_info, method->function, offset);
    });
    return method->end;
  }

  // Under a Pass, so all is read again. A freeing that was announced before the Pass goes on
  // meanwhile, so the header is read last: only then is it known that nothing more can go.
  bool MayAsk(AddressRange mapping, const HeapMethod& method) {
    nearby_.Forget();
    if (MayBeGoing(method) || !modules_.HasClassOf(nearby_, method.function)) return false;
    const bool is_generic = IsGenericMethod(nearby_, method.function);
    if (is_generic && !HasWitness(mapping, method)) return false;
    nearby_.Forget();
    const auto now = HeapMethodAt(nearby_, mapping, method.start);
    if (!now || now->freed || now->function != method.function) return false;
    if (!is_generic) witnesses_.Put(method.heap, method.start);
    return true;
  }

  // A generic method's loader is alive if that of a plain method in its heap is.
  bool HasWitness(AddressRange mapping, const HeapMethod& method) {
    const uintptr_t* start = witnesses_.Find(method.heap);
    const auto witness = start != nullptr ? HeapMethodAt(nearby_, mapping, *start) : std::nullopt;
    return witness && witness->heap == method.heap &&
           !IsGenericMethod(nearby_, witness->function) &&
           modules_.HasClassOf(nearby_, witness->function);
  }

  // One thread frees dynamic methods, so only the last that it announced can be half gone, and none
  // while it waits for us. That one's id is also the next to be given out.
  bool MayBeGoing(const HeapMethod& method) {
    constexpr uint64_t kLongestFreeingNs = 200 * kNsPerMs;
    const uint64_t unloads = gate_.unloads();
    if (!method.freeable || unloads == 0 || IsAwaited() ||
        gate_.FreedBy(unloads - 1) != method.function) {
      return false;
    }
    if (std::exchange(going_, unloads) != unloads) going_since_ns_ = base::MonotonicNs();
    return base::MonotonicNs() < going_since_ns_ + kLongestFreeingNs;
  }

  // Under a Pass.
  void Describe(ComObject* info, FunctionId function, MethodName& name) {
    if (std::exchange(namer_unloads_, gate_.module_unloads()) != namer_unloads_) namer_.Forget();
    namer_.Describe(info, function, name);
  }

  template <typename OriginAt>
  void SendMethod(Piece& piece, const MethodName& name, OriginAt origin_at) {
    const base::Mutex::Lock lock(output_.mutex());
    if (name.text.empty()) return Send(piece, wire::FrameId::kUnknown);
    Names& names = output_.names();
    const auto role = name.is_stub ? wire::SymbolRole::kStub : wire::SymbolRole::kMethod;
    const wire::SymbolId symbol = names.Symbol(role, name.text.view());
    if (with_lines_ && name.mvid && piece.name == wire::FrameId::kUnknown) {
      const auto assembly =
          names.Assembly(name.assembly_path.view(), {name.mvid->data(), sizeof(Mvid)});
      for (uint32_t offset = 0; offset < piece.size;) {
        const Origin origin = origin_at(offset);
        if (origin.il_offset != kNoIlOffset) {
          AddLine(offset, names.IlFrame(symbol, wire::CodeForm::kUnknown, 0,
                                        {assembly, name.token, origin.il_offset}));
        }
        offset = origin.next_offset;
      }
    }
    Send(piece, names.Frame(symbol));
  }

  void SeeStubs(AddressRange gap) {
    const auto stubs = StubsIn(window_, gap);
    if (!stubs || IsProgramsOwn(stubs->start, stubs->end)) return;
    // A method may come to begin at the same address, so the key is another.
    Piece* piece = See(stubs->start + 1, {.start = stubs->start,
                                          .size = static_cast<uint32_t>(stubs->end - stubs->start),
                                          .kind = CodeKind::kStub});
    if (piece == nullptr || piece->sent) return;
    const bool is_barrier =
        stubs->start % base::kPageSize == 0 && HoldsWriteBarrier(memory_, stubs->start);
    const base::Mutex::Lock lock(output_.mutex());
    Send(*piece, output_.names().StubFrame(is_barrier ? "write_barrier" : "call_stub"));
  }

  // The runtime runs no precompiled code of a collectible module, so an image stays for good.
  void AddImage(const LiveModules::Module& module) {
    uintptr_t base = 0;
    uint32_t flags = 0;
    if (const RuntimeGate::Pass pass(gate_);
        pass.info() == nullptr || !modules_.Has(module.id) ||
        !info::kGetModuleInfo2(pass.info(), module.id, &base, 0, nullptr, nullptr, nullptr,
                               &flags) ||
        (flags & (info::kModuleIsCollectible | info::kModuleIsFlat)) != 0) {
      return;
    }
    nearby_.Forget();
    const auto file = unwind::ReadPeImage(nearby_, base);
    const auto is_it = [&](const Image& image) { return image.module == module.id; };
    if (!file || file->functions.count == 0 || std::ranges::any_of(images_, is_it)) return;
    const uintptr_t object = FindImageObject(nearby_, module.id, file->functions);
    const auto debug_table = FindDebugTable(nearby_, base);
    if (object != 0 && debug_table &&
        !images_.Push({module.id, module.loaded_ns, *file, *debug_table, object, 0})) {
      ReportShortfall(Shortfall::kCodeMap);
    }
  }

  void SeeImage(Image& image) {
    nearby_.Forget();
    if (image.prepared_field == 0)
      image.prepared_field = FindPreparedTable(nearby_, image.object, image.file);
    // The table may be replaced as it is read.
    bool listed = false;
    for (int tries = 0; tries < 2 && !listed && image.prepared_field != 0; ++tries) {
      listed = ListPrepared(memory_, image.prepared_field, image.file, prepared_);
    }
    if (!listed) return;
    for (const PreparedMethod& method : prepared_) {
      if (Piece* known = Find(method.start); known != nullptr && known->sent) {
        Keep(*known);
      } else {
        SeePrecompiled(image, method);
      }
    }
  }

  void SeePrecompiled(const Image& image, const PreparedMethod& method) {
    const auto code =
        PreparedCodeAt(nearby_, image.file.functions, image.debug_table, method.start);
    if (!code) return;
    Piece* piece = See(method.start, {method.start, code->size, CodeKind::kPrecompiled});
    if (piece == nullptr) return;
    // For perf, the mapping of the image would replace any code that came before it.
    piece->since_ns = std::max(piece->since_ns, image.loaded_ns);
    MethodName name;
    if (const RuntimeGate::Pass pass(gate_);
        pass.info() != nullptr && modules_.HasClassOf(memory_, method.function)) {
      Describe(pass.info(), method.function, name);
    }
    SendMethod(*piece, name, [&](uint32_t offset) {
      return code->debug_info != 0 ? debug_info_.InPrecompiled(nearby_, code->debug_info, offset)
                                   : Origin{};
    });
  }

  static constexpr size_t kMaxFreed = size_t{1} << 20;

  const int runtime_major_;
  EventPipe& pipe_;
  RuntimeGate& gate_;
  const ThreadObjects& threads_;
  LiveModules modules_;
  bool listed_ = false;
  base::Mutex freed_mutex_;
  base::Array<FunctionId> freed_{kMaxFreed};
  uint64_t module_unloads_ = 0;
  uint64_t namer_unloads_ = 0;
  uint64_t going_ = 0;  // The count of unloads that `going_since_ns_` is about.
  uint64_t going_since_ns_ = 0;
  MappingWindow window_;
  CachedMemory nearby_;
  MethodNamer namer_;
  DebugInfoReader debug_info_;
  base::FlatMap<uintptr_t> witnesses_{size_t{1} << 18};  // By heap: where a plain method begins.
  base::Array<AddressRange> mappings_{size_t{1} << 18};
  base::Array<LiveModules::Module> new_modules_{LiveModules::kMaxModules};
  base::Array<Image> images_{size_t{1} << 14};
  base::Array<PreparedMethod> prepared_{size_t{1} << 20};
};

}  // namespace

std::unique_ptr<EventWatcher> NewHeapMapper(int runtime_major, EventPipe& pipe, RuntimeGate& gate,
                                            const ThreadObjects& threads,
                                            const WatchContext& context) {
  return std::make_unique<HeapMapper>(runtime_major, pipe, gate, threads, context);
}

}  // namespace hotwick::agent::coreclr
