#include "agent/coreclr/heap_walk_loaded_types.h"

namespace hotwick::agent::coreclr {
namespace {

constexpr size_t kModuleBytes = 256 * kWord;
constexpr size_t kMaxSlots = size_t{1} << 22;
constexpr int kMaxChain = 256;

// An array by row, which goes on in `next`.
struct LookupMap {
  uintptr_t next;
  uintptr_t slots;
  uint32_t count;
};

// The low bits of an entry are flags.
constexpr ClassId TypeIn(uintptr_t entry) { return entry & ~uintptr_t{1}; }

}  // namespace

bool LoadedTypes::FindMapOfDefinitions(ModuleId module) {
  for (size_t offset = kWord; definitions_offset_ == 0 && offset < kModuleBytes; offset += kWord) {
    if (IsMapOfDefinitions(module + offset)) definitions_offset_ = offset;
  }
  return definitions_offset_ != 0;
}

void LoadedTypes::AddDefinitionsOf(ModuleId module) {
  if (FindMapOfDefinitions(module)) AddDefinitions(module + definitions_offset_);
}

ClassId LoadedTypes::FindDefinition(ModuleId core, ModuleId module, uint32_t row) {
  if (!FindMapOfDefinitions(core)) return 0;
  const auto map = layouts_.memory().Load<LookupMap>(module + definitions_offset_);
  const ClassId type =
      map && row < map->count ? TypeIn(layouts_.Word(map->slots + row * kWord)) : 0;
  const auto header = layouts_.HeaderOf(type);
  return header && layouts_.RowOf(*header) == row ? type : 0;
}

void LoadedTypes::AddModule(ModuleId module) {
  AddDefinitionsOf(module);
  AddInstantiationsOf(module);
}

void LoadedTypes::AddInstantiationsOf(ModuleId module) {
  // Each of a module's hash tables begins with the module.
  for (size_t offset = kWord; offset < kModuleBytes; offset += kWord) {
    const uintptr_t table = layouts_.Word(module + offset);
    if (table != 0 && layouts_.Word(table) == module) AddInstantiations(table);
  }
}

bool LoadedTypes::IsMapOfDefinitions(uintptr_t address) const {
  // The core library has more types than this, and has loaded several of them before any program.
  constexpr uint32_t kRows = 1024;
  const auto map = layouts_.memory().Load<LookupMap>(address);
  if (!map || map->count < kRows || map->count > kMaxSlots || !layouts_.memory().Load(map->slots)) {
    return false;
  }
  int matches = 0;
  for (uint32_t row = 2; row < kRows; ++row) {
    const ClassId type = TypeIn(layouts_.Word(map->slots + row * kWord));
    if (type == 0) continue;
    const auto header = layouts_.HeaderOf(type);
    if (!header || layouts_.RowOf(*header) != row) return false;
    if (++matches == 4) return true;
  }
  return false;
}

void LoadedTypes::AddDefinitions(uintptr_t map) {
  for (int parts = 0; map != 0 && parts < kMaxChain; ++parts) {
    const auto part = layouts_.memory().Load<LookupMap>(map);
    if (!part || part->count > kMaxSlots) return;
    for (size_t row = 0; row < part->count; ++row) Add(layouts_.Word(part->slots + row * kWord));
    map = part->next;
  }
}

void LoadedTypes::AddInstantiations(uintptr_t table) {
  // The buckets' array begins with their count and one or two other words.
  constexpr size_t kLeastHeaderWords = 2;
  constexpr size_t kMostHeaderWords = 3;
  // The table of types also holds pointer types and the like, but the other tables hold no type.
  constexpr size_t kMissesOfAnotherTable = 64;
  const uintptr_t buckets = layouts_.Word(table + 2 * kWord);
  const size_t count = layouts_.Word(buckets);
  size_t hits = 0;
  size_t misses = 0;
  for (size_t i = kLeastHeaderWords; count <= kMaxSlots && i < count + kMostHeaderWords; ++i) {
    uintptr_t entry = layouts_.Word(buckets + i * kWord);
    // A chain ends with 0 or with an odd number.
    for (int links = 0; entry != 0 && entry % kWord == 0 && links < kMaxChain; ++links) {
      ++(Add(layouts_.Word(entry)) ? hits : misses);
      if (hits == 0 && misses == kMissesOfAnotherTable) return;
      entry = layouts_.Word(entry + kWord);
    }
  }
}

bool LoadedTypes::Add(uintptr_t entry) {
  return entry != 0 && layouts_.HeaderOf(TypeIn(entry)) && types_.Push(TypeIn(entry));
}

}  // namespace hotwick::agent::coreclr
