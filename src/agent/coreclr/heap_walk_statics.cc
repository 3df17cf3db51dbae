#include "agent/coreclr/heap_walk_statics.h"

#include "agent/core/shortfalls.h"

namespace hotwick::agent::coreclr {
namespace {

// The most that is searched of a structure whose layout is private.
constexpr size_t kSearchedBytes = 256 * kWord;
constexpr size_t kArrayHeaderBytes = 2 * kWord;

// From .NET 9 on, this lies just before the auxiliary data of a type that has statics.
struct StaticsInfo {
  uint32_t plain_thread_index;
  uint32_t thread_index;  // Its top byte says which of a thread's tables it is for.
  uintptr_t fields;
  uintptr_t references;  // Its low bit is a flag.
  uintptr_t plain_values;
  ClassId type;
};

// And each thread has one of these.
struct ThreadStorage {
  uint32_t count;
  uint32_t collectible_count;
  uintptr_t arrays;               // An array of the types' arrays, from index 2 on.
  uintptr_t collectible_handles;  // Of the types' arrays.
  ThreadId thread;
};

std::optional<StaticsInfo> StaticsOf(const unwind::Memory& memory, ClassId type,
                                     const TypeHeader& header) {
  const auto statics = memory.Load<StaticsInfo>(header.auxiliary - sizeof(StaticsInfo));
  return statics && statics->type == type ? statics : std::nullopt;
}

// 0 until it has a place.
uintptr_t LinkedStatic(const unwind::Memory& memory, ClassId type, const TypeHeader& header,
                       const Field& field) {
  const auto statics = StaticsOf(memory, type, header);
  if (!statics) return 0;
  const bool has_object = field.is_reference || field.is_struct;
  const uintptr_t first =
      (has_object ? statics->references : statics->plain_values) & ~uintptr_t{1};
  return first == 0 ? 0 : first + field.offset;
}

}  // namespace

uintptr_t AddressOfStatic(ComObject* info, const TypeLayouts& layouts, ClassId type,
                          const Field& field) {
  const auto header = layouts.HeaderOf(type);
  if (!header) return 0;
  if (layouts.runtime_major() != 8) return LinkedStatic(layouts.memory(), type, *header, field);
  uint32_t count = 0;
  uintptr_t domain = 0;
  uintptr_t address = 0;
  const bool found =
      info::kGetAppDomainsContainingModule(info, header->module, 1, &count, &domain) &&
      info::kGetAppDomainStaticAddress(info, type, field.token, domain, &address);
  return found && address > kWord ? address : 0;
}

void StaticRoots::Learn(std::span<const ClassId> types) {
  const TypeLayouts& layouts = tools_.layouts;
  for (const ClassId type : types) {
    const auto header = layouts.HeaderOf(type);
    if (!header || !header->is_exact()) continue;
    layouts.ForEachField(*header, [&](const Field& field) {
      if (field.is_static && (field.is_reference || field.is_struct) &&
          !statics_.Push({type, field, layouts.IsCollectible(*header), 0})) {
        ReportShortfall(Shortfall::kHeapPaths);
      }
    });
  }
  if (const auto core = types.empty() ? std::nullopt : layouts.HeaderOf(types[0]); core && is_8()) {
    uint32_t count = 0;
    info::kGetAppDomainsContainingModule(info_, core->module, 1, &count, &domain_);
  }
  ForEachListed(info_, info::kEnumThreads, [&](ThreadId thread) {
    if (!known_threads_.Push({thread, is_8() ? 0 : StorageOf(thread)})) {
      ReportShortfall(Shortfall::kHeapPaths);
    }
  });
}

uintptr_t StaticRoots::StorageOf(ThreadId thread) const {
  for (size_t offset = 0; offset < kSearchedBytes; offset += kWord) {
    const uintptr_t storage = Word(thread + offset);
    if (Word(storage + offsetof(ThreadStorage, thread)) == thread) return storage;
  }
  return 0;
}

void StaticRoots::WriteRoots() {
  for (Static& item : statics_) {
    // The runtime must not be asked about a type whose context has died.
    const uintptr_t allocator = item.is_collectible ? tools_.contexts.AllocatorOf(item.type) : 0;
    const auto header = tools_.layouts.HeaderOf(item.type);
    if (!header || (item.is_collectible && allocator == 0)) continue;
    if (item.field.is_thread_static) {
      for (const Thread& thread : known_threads_)
        Write(item, allocator, Read(item, *header, thread));
    } else {
      Write(item, allocator, Read(item, *header));
    }
    if (item.is_collectible) WriteName(item);
  }
}

void StaticRoots::Write(Static& item, uintptr_t allocator, uintptr_t object) {
  if (object == 0) return;
  if (item.label == 0) item.label = tools_.output.NewLabels(1);
  if (item.is_collectible) {
    tools_.output.AddReferenceFrom(allocator, object, item.label);
  } else {
    tools_.output.AddRoot(object, item.label, wire::ClrHolder::kStatic);
  }
}

void StaticRoots::WriteOtherNames() {
  for (const Static& item : statics_) {
    if (!item.is_collectible) WriteName(item);
  }
}

void StaticRoots::WriteName(const Static& item) {
  if (item.label == 0 || !tools_.output.ok()) return;
  Name name;
  name.Append(item.field.is_thread_static ? "thread static " : "static ");
  tools_.names.AppendField(item.type, item.field.token, name);
  tools_.output.NameLabel(item.label, name.view());
}

uintptr_t StaticRoots::Read(const Static& item, const TypeHeader& header) {
  if (is_8()) {
    return header.is_generic() ? ReadGenericOn8(item, header) : AskRuntimeOn8(item, 0);
  }
  const uintptr_t address = LinkedStatic(tools_.layouts.memory(), item.type, header, item.field);
  return address == 0 ? 0 : Word(address);
}

uintptr_t StaticRoots::Read(const Static& item, const TypeHeader& header, const Thread& thread) {
  constexpr uint32_t kFirstIndex = 2;
  if (is_8()) {
    uintptr_t object = 0;
    if (header.is_generic()) return 0;
    threads_.UnlessEnded(thread.id, ended_before_,
                         [&] { object = AskRuntimeOn8(item, thread.id); });
    return object;
  }
  const auto statics = StaticsOf(tools_.layouts.memory(), item.type, header);
  const auto storage = tools_.layouts.memory().Load<ThreadStorage>(thread.storage);
  if (!statics || !storage || storage->thread != thread.id) return 0;
  const uint32_t table = statics->thread_index >> 24;
  const uint32_t index = statics->thread_index & 0xff'ffff;
  uintptr_t array = 0;
  if (table == 0 && index >= kFirstIndex && index < storage->count) {
    array = Word(storage->arrays + kArrayHeaderBytes + (index - kFirstIndex) * kWord);
  } else if (table == 1 && index < storage->collectible_count) {
    array = Word(Word(storage->collectible_handles + index * kWord));
  }
  return array == 0 ? 0 : Word(array + item.field.offset);
}

// The runtime would answer for the open type. After an instantiation's own header come the address
// of its static fields' descriptions and its number in a table of its module's.
uintptr_t StaticRoots::ReadGenericOn8(const Static& item, const TypeHeader& header) const {
  struct ModuleStatics {
    uintptr_t assembly;  // It points back to the module.
    uintptr_t table;     // Of pairs of words. The first leads to the address of the references.
    uint64_t count;
  };
  constexpr size_t kAssemblyBytes = 8 * kWord;
  if (item.is_collectible) return 0;
  std::optional<uint32_t> number;
  for (size_t at = sizeof(header); at < kSearchedBytes && !number; at += kWord) {
    const auto first = tools_.layouts.FieldAt(Word(item.type + at), item.type);
    if (first && first->is_static) number = Word(item.type + at + kWord);
  }
  for (size_t at = 0; number && at < kSearchedBytes; at += kWord) {
    const auto statics = tools_.layouts.memory().Load<ModuleStatics>(Word(header.module + at));
    if (!statics || *number >= statics->count || statics->count > UINT32_MAX) continue;
    for (size_t back = 0; back < kAssemblyBytes; back += kWord) {
      if (Word(statics->assembly + back) != header.module) continue;
      return Word(Word(Word(statics->table + 2 * kWord * *number)) + item.field.offset);
    }
  }
  return 0;
}

uintptr_t StaticRoots::AskRuntimeOn8(const Static& item, ThreadId thread) const {
  const Token field = item.field.token;
  uintptr_t address = 0;
  const bool found =
      domain_ != 0 &&
      (thread == 0
           ? info::kGetAppDomainStaticAddress(info_, item.type, field, domain_, &address)
           : info::kGetThreadStaticAddress2(info_, item.type, field, domain_, thread, &address));
  if (!found || address <= kWord) return 0;
  // A struct's address is inside its box.
  return item.field.is_struct ? address - kWord : Word(address);
}

}  // namespace hotwick::agent::coreclr
