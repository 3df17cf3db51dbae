#include "agent/coreclr/tiers.h"

#include <cstddef>
#include <optional>

#include "base/known_runtimes.h"

namespace hotwick::agent::coreclr {
namespace {

// One for each compilation of a method but its first.
struct CodeVersion {
  enum Tier : uint32_t { kTier1 = 1, kOnStackReplacement = 2, kInstrumentedTier1 = 5 };

  uintptr_t start;
  FunctionId function;
  RejitId il_version;
  uintptr_t next;
  uint32_t number;
  uint32_t tier;
};

struct HashTable {
  uintptr_t entries;
  uint32_t size;
  uint32_t count;
  uint32_t occupied;
  uint32_t limit;

  bool Plausible() const {
    return size > 1 && count > 0 && count <= occupied && limit == uint64_t{size} * 3 / 4;
  }
};

// The hash is the low half of the key, and also chooses the step from one probe to the next.
uintptr_t Find(const unwind::Memory& memory, const HashTable& table, FunctionId function) {
  constexpr uint64_t kMaxProbes = 64;
  const auto hash = static_cast<uint32_t>(function);
  const uint64_t step = hash % (table.size - 1) + 1;
  for (uint64_t probe = 0; probe < kMaxProbes; ++probe) {
    const uint64_t index = (hash + probe * step) % table.size;
    const uintptr_t entry = memory.Load(table.entries + index * sizeof(uintptr_t)).value_or(0);
    if (entry == 0 || memory.Load(entry) == function) return entry;
  }
  return 0;
}

// A process has only one.
uintptr_t DomainOf(ComObject* info, FunctionId function) {
  ModuleId module = 0;
  uintptr_t assembly = 0;
  uintptr_t domain = 0;
  const bool found =
      info::kGetFunctionInfo2(info, function, 0, nullptr, &module, nullptr, 0, nullptr, nullptr) &&
      info::kGetModuleInfo2(info, module, nullptr, 0, nullptr, nullptr, &assembly, nullptr) &&
      info::kGetAssemblyInfo(info, assembly, 0, nullptr, nullptr, &domain, nullptr);
  return found ? domain : 0;
}

std::optional<CodeVersion> VersionAt(const unwind::Memory& memory, uintptr_t versions,
                                     uintptr_t start, FunctionId function) {
  constexpr size_t kFirstVersionField = 16;
  constexpr int kMaxVersions = 256;
  if (memory.Load(versions) != function) return std::nullopt;
  auto version = memory.Load<CodeVersion>(memory.Load(versions + kFirstVersionField).value_or(0));
  for (int count = 0; count < kMaxVersions && version && version->function == function; ++count) {
    if (version->start == start) return version;
    version = memory.Load<CodeVersion>(version->next);
  }
  return std::nullopt;
}

}  // namespace

uintptr_t LinkedVersions(const unwind::Memory& memory, FunctionId function) {
  constexpr size_t kCodeDataField = 8;
  return memory.Load(memory.Load(function + kCodeDataField).value_or(0)).value_or(0);
}

uintptr_t HashedVersions(const unwind::Memory& memory, uintptr_t table, FunctionId function) {
  const auto fields = memory.Load<HashTable>(table);
  return fields && fields->Plausible() ? Find(memory, *fields, function) : 0;
}

uintptr_t FindVersionTable(const unwind::Memory& memory, uintptr_t domain, FunctionId function) {
  constexpr size_t kReach = 4096;
  for (uintptr_t at = domain; domain != 0 && at < domain + kReach; at += sizeof(uintptr_t)) {
    if (HashedVersions(memory, at, function) != 0) return at;
  }
  return 0;
}

uint8_t TierAmong(const unwind::Memory& memory, uintptr_t versions, uintptr_t start,
                  FunctionId function) {
  const auto version = VersionAt(memory, versions, start, function);
  return version && (version->tier == CodeVersion::kTier1 ||
                     version->tier == CodeVersion::kOnStackReplacement ||
                     version->tier == CodeVersion::kInstrumentedTier1)
             ? 1
             : 0;
}

uint8_t Tiers::Of(ComObject* info, const unwind::Memory& memory, uintptr_t start,
                  FunctionId function) {
  return TierAmong(memory, VersionsOf(info, memory, function), start, function);
}

bool Tiers::IsRejitted(ComObject* info, const unwind::Memory& memory, uintptr_t start,
                       FunctionId function) {
  const auto version = VersionAt(memory, VersionsOf(info, memory, function), start, function);
  return version && version->il_version != 0;
}

uintptr_t Tiers::VersionsOf(ComObject* info, const unwind::Memory& memory, FunctionId function) {
  if (runtime_major_ > base::kNewestDotnet) return 0;
  if (runtime_major_ != 8) return LinkedVersions(memory, function);
  if (table_ == 0) table_ = FindVersionTable(memory, DomainOf(info, function), function);
  return HashedVersions(memory, table_, function);
}

}  // namespace hotwick::agent::coreclr
