#include "agent/hotspot/blob_mapper.h"

#include <algorithm>

#include "agent/core/code_mapper.h"
#include "agent/hotspot/class_lifetimes.h"
#include "agent/hotspot/code_cache.h"
#include "agent/hotspot/debug_info.h"
#include "agent/hotspot/method_names.h"
#include "agent/hotspot/stub_names.h"
#include "base/hash.h"
#include "base/sort.h"

namespace hotwick::hotspot {
namespace {

using BlobName = decltype(Stub::name);

// The compilers assemble code there, and then copy it to where it runs.
bool IsScratch(std::string_view name) {
  return name.starts_with("Compile::") || name.find("temporary") != std::string_view::npos;
}

class BlobMapper final : public agent::CodeMapper {
 public:
  BlobMapper(const VmTables& tables, const Layout& layout, uintptr_t code_end_field,
             const std::atomic<bool>& stubs_known, const agent::WatchContext& context)
      : CodeMapper(context),
        layout_(layout),
        code_end_field_(code_end_field),
        state_field_(tables.Offset("nmethod", "_state")),
        compilations_(FindCounter(tables, "sun.ci.totalCompiles")),
        stubs_known_(stubs_known),
        code_(layout, memory_),
        nearby_(memory_),
        methods_(layout.methods, memory_, output_.names()) {}

  std::string_view Start() override { return {}; }

 private:
  bool Look() override {
    if (!stubs_known_.load()) return false;
    const uint64_t compilations = Compilations();
    code_.ForEachBlob([&](uintptr_t blob) { SeeBlob(blob); });
    if (IsFirstLook()) compilations_known_ = Compilations();
    if (compilations > compilations_known_) {
      CountMissed(static_cast<uint32_t>(compilations - compilations_known_));
      compilations_known_ = compilations;
    }
    CopyStubs(stubs_);
    // The widest first, since each replaces what is under it.
    base::HeapSort(stubs_, std::greater{}, [](const Stub& stub) { return stub.end - stub.start; });
    for (const Stub& stub : stubs_) SeeStub(stub);
    return true;
  }

  uint64_t Compilations() const { return compilations_ != nullptr ? *compilations_ : 0; }

  // Dead code waits for the sweeper without its method. From JDK 11 on, new code has a negative
  // state until it is whole.
  bool CanRun(uintptr_t nmethod) const {
    return code_.Get(nmethod + layout_.nmethod.method) != 0 &&
           !(state_field_ && code_.Get<int8_t>(nmethod + *state_field_) < 0);
  }

  // A stub's blob counts as live before it is filled, so it is sent only at the second look.
  void SeeBlob(uintptr_t blob) {
    const uintptr_t name = code_.Get(blob + layout_.blob.name);
    const bool is_method = IsNameOfMethods(name);
    const uintptr_t start = code_.Locate(blob, layout_.blob.code);
    const uintptr_t end = blob + code_.Get<uint32_t>(blob + code_end_field_);
    if (start < blob || end <= start ||
        end > blob + code_.Get<uint32_t>(blob + layout_.blob.size)) {
      return;
    }
    if (is_method && !CanRun(blob)) return;
    Piece* piece = See(blob, {.start = start,
                              .size = static_cast<uint32_t>(end - start),
                              .kind = is_method ? wire::CodeKind::kCompiled : wire::CodeKind::kStub,
                              .stamp = is_method ? CompileIdOf(blob) : name});
    if (piece == nullptr || piece->sent || (!is_method && IsNew(*piece))) return;
    // A native method's wrapper, of tier 0, is no compilation.
    if (IsNew(*piece) && code_.Get<uint8_t>(blob + layout_.nmethod.tier) != 0)
      ++compilations_known_;
    const base::Mutex::Lock lock(output_.mutex());
    if (is_method) return SendMethod(blob, *piece);
    const BlobName text = TextAt(name);
    if (IsScratch(text.view())) {
      piece->sent = true;
    } else {
      Send(*piece, text.empty() ? wire::FrameId::kUnknown : output_.names().StubFrame(text.view()));
    }
  }

  // As in a stack, it names a part of a blob that has no frame of its own.
  void SeeStub(const Stub& stub) {
    const auto blob = code_.FindBlob(stub.start);
    const Piece* around = blob ? Find(*blob) : nullptr;
    if (!blob || around == nullptr || around->kind != wire::CodeKind::kStub ||
        around->name == wire::FrameId::kUnknown || stub.end <= stub.start ||
        stub.start < around->start || stub.end > around->start + around->size ||
        stub.end - stub.start == around->size ||
        code_.Get<int32_t>(*blob + layout_.blob.frame_words) > 0) {
      return;
    }
    const uint64_t since_ns = around->since_ns;
    const bool came_with_blob = around->first_look + 1 == around->last_look;
    Piece* piece =
        See(base::Hash(stub.start, stub.end), {.start = stub.start,
                                               .size = static_cast<uint32_t>(stub.end - stub.start),
                                               .kind = wire::CodeKind::kStub,
                                               .stamp = around->first_look});
    if (piece == nullptr || piece->sent) return;
    if (came_with_blob) piece->since_ns = since_ns;
    const base::Mutex::Lock lock(output_.mutex());
    Send(*piece, output_.names().StubFrame(stub.name.view()));
  }

  void SendMethod(uintptr_t blob, Piece& piece) {
    const Layout::Nmethod& layout = layout_.nmethod;
    methods_.BeginSample(CurrentClassCounts());
    const auto id = static_cast<uint32_t>(piece.stamp);
    const uintptr_t method = code_.Get(blob + layout.method);
    const wire::FrameId name = methods_.CompiledFrame(method, id, wire::CodeForm::kCompiled, 0);
    if (with_lines_ && name != wire::FrameId::kUnknown) AddLines(blob, piece);
    // It may have been replaced while it was being read.
    Send(piece, code_.IsLive(blob) && CompileIdOf(blob) == id ? name : wire::FrameId::kUnknown);
  }

  // Each entry describes the instructions before it, by the innermost method that is inlined there.
  void AddLines(uintptr_t blob, const Piece& piece) {
    const Layout::Nmethod& layout = layout_.nmethod;
    nearby_.Forget();
    const DebugInfo info(layout, nearby_,
                         {code_.Locate(blob, layout.pcs), code_.Locate(blob, layout.pcs_end),
                          code_.Locate(blob, layout.scopes), code_.Locate(blob, layout.metadata)});
    for (int32_t offset = 0; static_cast<uint32_t>(offset) < piece.size;) {
      const auto entry = info.FirstAtOrAfter(offset + 1);
      if (!entry || entry->code_offset <= offset) return;
      if (const auto scope = entry->scope != 0 ? info.ReadScope(entry->scope) : std::nullopt) {
        AddLine(offset,
                methods_.CompiledFrame(scope->method, static_cast<uint32_t>(piece.stamp),
                                       wire::CodeForm::kCompiled, 0, scope->bytecode_index));
      }
      offset = entry->code_offset;
    }
  }

  uint32_t CompileIdOf(uintptr_t blob) const {
    return code_.Get<uint32_t>(blob + layout_.nmethod.compile_id);
  }

  // Compiled methods are named by literals, so an address that is not one never becomes one.
  bool IsNameOfMethods(uintptr_t name) {
    if (const bool* known = method_names_.Find(name)) return *known;
    const BlobName text = TextAt(name);
    const bool of_methods = text.view() == "nmethod" || text.view() == "native nmethod";
    if (method_names_.full()) method_names_.Clear();
    method_names_.Put(name, of_methods);
    return of_methods;
  }

  BlobName TextAt(uintptr_t address) {
    BlobName text;
    nearby_.Forget();
    for (size_t size = 0; text.size() == size; ++size) {
      const char letter = nearby_.Load<char>(address + size).value_or('\0');
      if (letter != '\0') text.Append(letter);
    }
    return text;
  }

  const Layout& layout_;
  const uintptr_t code_end_field_;
  const std::optional<uintptr_t> state_field_;
  const volatile uint64_t* const compilations_;  // Each is counted once it is installed.
  uint64_t compilations_known_ = 0;
  const std::atomic<bool>& stubs_known_;
  CodeCache code_;
  agent::CachedMemory nearby_;
  MethodNames methods_;
  base::FlatMap<bool> method_names_{size_t{1} << 14};
  base::Array<Stub> stubs_{size_t{1} << 14};
};

class UnknownJvm final : public agent::EventWatcher {
 public:
  std::string_view Start() override {
    return "hotwick does not know this JVM's code cache; run the program on JDK 8, 11, 17, 21 or "
           "25, "
           "or use `jcmd PID Compiler.perfmap`";
  }
};

}  // namespace

std::unique_ptr<agent::EventWatcher> NewBlobMapper(const Jvm& jvm,
                                                   const std::atomic<bool>& stubs_known,
                                                   const agent::WatchContext& context) {
  const auto code_end_field = jvm.tables.Offset("CodeBlob", "_data_offset");
  if (!jvm.layout || !code_end_field) return std::make_unique<UnknownJvm>();
  return std::make_unique<BlobMapper>(jvm.tables, *jvm.layout, *code_end_field, stubs_known,
                                      context);
}

}  // namespace hotwick::hotspot
