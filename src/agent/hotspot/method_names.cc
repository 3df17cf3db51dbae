#include "agent/hotspot/method_names.h"

#include <algorithm>
#include <array>
#include <span>

#include "agent/core/process_memory.h"
#include "base/hash.h"
#include "base/pages.h"

namespace hotwick::hotspot {
namespace {

constexpr uint8_t kHasLineTable = 1;  // Of a ConstMethod's flags.

// JDK 8 does not refuse a lambda's class, as it should. All code depends on Object.
bool IsSafeToRetransform(std::string_view class_name) {
  return class_name.find("$$Lambda") == std::string_view::npos &&
         class_name != "java/lang/Object" && !class_name.starts_with("java/lang/invoke/") &&
         !class_name.starts_with("jdk/internal/vm/");
}

}  // namespace

wire::FrameId MethodNames::InterpretedFrame(uintptr_t method, uintptr_t bytecode,
                                            uintptr_t in_register) {
  Entry* entry = Cached(method);
  if (entry == nullptr || !Holds(*entry, bytecode)) entry = ReadAndCache(method);
  if (entry == nullptr || !Holds(*entry, bytecode)) return wire::FrameId::kUnknown;
  if (in_register > entry->code_size && Holds(*entry, in_register)) bytecode = in_register;
  const auto index = static_cast<uint16_t>(
      bytecode <= entry->code_size ? bytecode
                                   : bytecode - entry->const_method - layout_.const_method_bytes);
  if (entry->interpreted == wire::FrameId::kUnknown || entry->interpreted_index != index) {
    entry->interpreted = Frame(*entry, wire::CodeForm::kInterpreted, 0, index);
    entry->interpreted_index = index;
  }
  return entry->interpreted;
}

wire::FrameId MethodNames::CompiledFrame(uintptr_t method, uint32_t compile_id, wire::CodeForm form,
                                         uint8_t tier, std::optional<uint32_t> bytecode_index,
                                         bool inexact) {
  newest_compile_id_ = std::max(newest_compile_id_, compile_id);
  Entry* entry = Cached(method);
  // A compilation keeps its methods alive, so an entry that was checked since then still holds.
  if (entry == nullptr || (entry->compile_id < compile_id &&
                           process_.Load(method + layout_.const_method) != entry->const_method)) {
    entry = ReadAndCache(method);
  }
  if (entry == nullptr) return wire::FrameId::kUnknown;
  entry->compile_id = std::max(entry->compile_id, compile_id);
  return Frame(*entry, form, tier, bytecode_index, inexact);
}

MethodNames::Entry* MethodNames::Cached(uintptr_t method) {
  Entry* entry = entries_.Find(method);
  return entry != nullptr && entry->unloaded == sampled_.unloaded ? entry : nullptr;
}

MethodNames::Entry* MethodNames::ReadAndCache(uintptr_t method) {
  if (entries_.full() || lines_.full()) {
    entries_.Clear();
    lines_.Clear();
  }
  auto entry = Read(method);
  if (!entry) return nullptr;
  const Entry* earlier = entries_.Find(method);
  const bool was_here = earlier != nullptr && earlier->lines.symbol == entry->lines.symbol &&
                        earlier->first_unloaded <= sampled_.unloaded;
  if (was_here) entry->first_unloaded = earlier->first_unloaded;
  // After an unloading, what was read may be freed memory, or a successor of the sampled method.
  // It is neither if its class can never be unloaded, and was there before the sample.
  const ClassCounts now = CurrentClassCounts();
  if (now.unloaded != sampled_.unloaded &&
      !((was_here || now.loaded == sampled_.loaded) && IsPermanent(entry->holder))) {
    g_capture.lost_name.store(true);
    return nullptr;
  }
  return entries_.Put(method, *entry);
}

std::optional<MethodNames::Entry> MethodNames::Read(uintptr_t method) {
  if (method % sizeof(uintptr_t) != 0) return std::nullopt;
  // A ConstMethod is usually allocated just before its Method.
  const agent::NearbyMemory nearby(process_, method + layout_.const_method + sizeof(uintptr_t));
  const uintptr_t const_method = nearby.Load(method + layout_.const_method).value_or(0);
  const Fields fixed(nearby, const_method, layout_.const_method_bytes);
  const auto pool = fixed.Load(layout_.constants);
  const auto name_index = fixed.Load<uint16_t>(layout_.name_index);
  const auto code_size = fixed.Load<uint16_t>(layout_.code_size);
  if (!pool || !name_index || !code_size) return std::nullopt;

  const Fields pool_header(process_, *pool, layout_.pool_bytes);
  const auto holder = pool_header.Load(layout_.pool_holder);
  if (!holder || *name_index >= pool_header.Load<int32_t>(layout_.pool_length)) return std::nullopt;

  Name class_name;
  Name file;
  Name method_name;
  const auto debug_extension = ReadClass(*pool, pool_header, class_name, file);
  if (!debug_extension || !ReadSymbol(SymbolAt(*pool, *name_index), method_name)) {
    return std::nullopt;
  }
  if ((fixed.Load<uint8_t>(layout_.const_method_flags).value_or(0) & kHasLineTable) != 0) {
    ReadLines(nearby, const_method + layout_.const_method_bytes + *code_size,
              const_method +
                  fixed.Load<uint32_t>(layout_.const_method_words).value_or(0) * sizeof(uintptr_t));
  }
  const Name name = FrameName(class_name.view(), method_name.view());
  const LineTables::Table lines =
      lines_.EndTable(name.view(), {file.view(), ReadDebugExtension(*debug_extension)});
  if (lines.symbol == wire::SymbolId::kNone) return std::nullopt;
  const bool hidden = class_name.view().find("+0x") != std::string_view::npos ||
                      class_name.view().find("LambdaForm$") != std::string_view::npos;
  return Entry{.unloaded = sampled_.unloaded,
               .first_unloaded = sampled_.unloaded,
               .holder = hidden ? 0 : *holder,
               .const_method = const_method,
               .code_size = *code_size,
               .compile_id = newest_compile_id_,
               .lines = lines,
               .runs_continuation = name.view() == "jdk.internal.vm.Continuation.run",
               .modifiable = IsSafeToRetransform(class_name.view())};
}

// Until an unloading, a class keeps its address. A redefinition gives it a pool of a new version.
std::optional<uintptr_t> MethodNames::ReadClass(uintptr_t pool, const Fields& header, Name& name,
                                                Name& file) {
  const uint64_t key = base::HashText(header.TextFrom(0), base::Hash(pool, sampled_.unloaded));
  if (!IsLate() && classes_.Find(key, name, file)) return 0;
  const Fields klass(
      process_, header.Load(layout_.pool_holder).value_or(0),
      std::max({layout_.class_name, layout_.debug_extension, layout_.source_file_index}) +
          sizeof(uintptr_t));
  if (!ReadSymbol(klass.Load(layout_.class_name), name)) return std::nullopt;
  const uint16_t file_index = (layout_.source_file_is_in_pool ? header : klass)
                                  .Load<uint16_t>(layout_.source_file_index)
                                  .value_or(0);
  const bool has_file = file_index != 0 && file_index < header.Load<int32_t>(layout_.pool_length) &&
                        ReadSymbol(SymbolAt(pool, file_index), file);
  if (!has_file) file.Truncate(0);
  const uintptr_t debug_extension = klass.Load(layout_.debug_extension).value_or(0);
  if (has_file && debug_extension == 0 && !IsLate()) classes_.Put(key, name, file);
  return debug_extension;
}

// The line table comes first of those that lie between a method's bytecode and its end.
void MethodNames::ReadLines(const unwind::Memory& memory, uintptr_t start, uintptr_t end) {
  if (end > start && scratch_.Resize(end - start) &&
      memory.Read(start, scratch_.data(), scratch_.size())) {
    lines_.AddPackedRows(std::as_bytes(scratch_.view()), layout_.excluded_bytes);
  }
}

// It is a C string, so no read may go past the page in which it might end.
std::string_view MethodNames::ReadDebugExtension(uintptr_t address) {
  for (size_t size = 0; address != 0; size = scratch_.size()) {
    const size_t more = base::kPageSize - (address + size) % base::kPageSize;
    if (!scratch_.Resize(size + more)) {
      names_.Note(LineTables::kMapTooLarge);
      break;
    }
    if (!process_.Read(address + size, &scratch_[size], more)) break;
    const std::string_view text(scratch_.data(), scratch_.size());
    const size_t end = text.find('\0', size);
    if (end != std::string_view::npos) return base::Head(text, end);
  }
  return {};
}

// Whether the boot loader or the system loader has defined the class. While a collection moves that
// loader, the answer may wrongly be no.
bool MethodNames::IsPermanent(uintptr_t holder) const {
  constexpr uintptr_t kReferenceTags = 3;
  const auto data = holder == 0 ? std::nullopt : process_.Load(holder + layout_.loader_data);
  auto loader = data ? process_.Load(*data + layout_.loader) : std::nullopt;
  if (!loader || *loader == 0) return loader.has_value();
  if (layout_.loader_is_handle) loader = process_.Load(*loader);
  return loader.value_or(0) != 0 &&
         loader == process_.Load(g_capture.system_loader.load() & ~kReferenceTags);
}

bool MethodNames::ReadSymbol(std::optional<uintptr_t> symbol, Name& text) const {
  constexpr size_t kUsualBytes = 128;
  if (!symbol) return false;
  // Most symbols come whole with the first read, which must stay in a page that is known to exist.
  const size_t in_page = base::kPageSize - *symbol % base::kPageSize;
  const Fields start(process_, *symbol,
                     std::max(std::min(in_page, kUsualBytes), layout_.symbol_body));
  const size_t length = std::min<size_t>(start.Load<uint16_t>(layout_.symbol_length).value_or(0),
                                         wire::kMaxNameBytes);
  std::string_view body = base::Head(start.TextFrom(layout_.symbol_body), length);
  std::array<char, wire::kMaxNameBytes> whole;
  if (body.size() < length) {
    if (!process_.Read(*symbol + layout_.symbol_body, whole.data(), length)) return false;
    body = {whole.data(), length};
  }
  text.Append(body);
  // Modified UTF-8 has no zero byte, while freed memory has many.
  return !body.empty() && body.find('\0') == std::string_view::npos;
}

bool MethodNames::Holds(const Entry& entry, uintptr_t bytecode) const {
  return bytecode <= entry.code_size ||
         bytecode - (entry.const_method + layout_.const_method_bytes) <= entry.code_size;
}

wire::FrameId MethodNames::Frame(const Entry& entry, wire::CodeForm form, uint8_t tier,
                                 std::optional<uint32_t> bytecode_index, bool inexact) {
  const LineTables::Source source = lines_.Find(entry.lines, bytecode_index);
  const wire::FrameId frame = names_.Frame(source.symbol, form, tier, source.line, inexact);
  if (entry.runs_continuation) continuation_frames_.Put(static_cast<uint64_t>(frame), true);
  if (symbols_ != nullptr) symbols_->Put(static_cast<uint64_t>(frame), entry.lines.symbol);
  return frame;
}

}  // namespace hotwick::hotspot
