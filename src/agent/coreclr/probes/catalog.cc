#include "agent/coreclr/probes/catalog.h"

#include <algorithm>

#include "agent/coreclr/probes/definitions.h"
#include "agent/probe/probes.h"
#include "base/hash.h"

namespace hotwick::agent::coreclr {

std::optional<LoadedModule> Catalog::Add(ModuleId id) {
  if (std::ranges::count(modules_, id, &LoadedModule::id) != 0) return std::nullopt;
  const auto tables = namer_.TablesOf(info_, id);
  uint32_t flags = 0;
  if (!tables || !info::kGetModuleInfo2(info_, id, nullptr, 0, nullptr, nullptr, nullptr, &flags)) {
    return std::nullopt;
  }
  Name name;
  Definitions(*tables).AppendAssemblyName(name);
  if (core_ == 0 && name.view() == "System.Private.CoreLib") core_ = id;
  const LoadedModule module{id, base::HashText(name.view()),
                            (flags & info::kModuleIsCollectible) != 0,
                            (flags & info::kModuleIsPrecompiled) != 0};
  if (modules_.Push(module)) return module;
  probes::Note("Too many assemblies are loaded; further ones are not probed.");
  return std::nullopt;
}

void Catalog::Remove(ModuleId id) {
  ++unloads_;
  namer_.Forget();
  const auto is_it = [&](const LoadedModule& module) { return module.id == id; };
  modules_.Truncate(std::remove_if(modules_.begin(), modules_.end(), is_it) - modules_.begin());
}

std::optional<MetadataTables> Catalog::TablesOf(ModuleId id) {
  if (std::ranges::find(modules_, id, &LoadedModule::id) == modules_.end()) return std::nullopt;
  return namer_.TablesOf(info_, id);
}

Token Catalog::FindCoreType(std::string_view name) {
  if (const Token* known = core_types_.Find(base::HashText(name))) return *known;
  const auto tables = TablesOf(core_);
  if (!tables) return 0;
  const Token type = Definitions(*tables).FindType(name);
  core_types_.Put(base::HashText(name), type);
  return type;
}

bool Catalog::IsLasting(ModuleId id) {
  const base::Mutex::Lock lock(mutex_);
  const LoadedModule* module = std::ranges::find(modules_, id, &LoadedModule::id);
  return module != modules_.end() && !module->is_collectible;
}

std::optional<MethodDefinition> Catalog::DefinitionOf(FunctionId function) const {
  MethodDefinition method;
  int32_t dynamic = 0;
  const bool known = info::kIsFunctionDynamic(info_, function, &dynamic) && dynamic == 0 &&
                     info::kGetFunctionInfo2(info_, function, 0, nullptr, &method.module,
                                             &method.token, 0, nullptr, nullptr);
  return known ? std::optional(method) : std::nullopt;
}

ModuleId Catalog::FindAssembly(std::string_view name) const {
  const uint64_t hash = base::HashText(name);
  return std::ranges::count(modules_, hash, &LoadedModule::name_hash) == 1
             ? std::ranges::find(modules_, hash, &LoadedModule::name_hash)->id
             : 0;
}

TypeDefinition Catalog::Resolve(ModuleId module, Token type) {
  constexpr int kMaxMoves = 4;
  if (IsTypeDefinition(type)) return {module, type};
  auto tables = TablesOf(module);
  if (!tables || type == 0) return {};
  Name name;
  Name home;
  tables->AppendNestedName(type, name);
  Definitions(*tables).AppendHome(type, home);
  if (!home.empty()) module = FindAssembly(home.view());
  // Precompiled code finds the core library's types without the facade that its references name.
  if (module == 0 && home.view() == "System.Runtime") module = core_;
  for (int moves = 0; moves < kMaxMoves && module != 0 && (tables = TablesOf(module)); ++moves) {
    const Definitions definitions(*tables);
    if (const Token found = definitions.FindType(name.view())) return {module, found};
    home.Truncate(0);
    definitions.AppendNewHome(name.view(), home);
    module = home.empty() ? 0 : FindAssembly(home.view());
  }
  return {};
}

std::optional<TypeDefinition> Catalog::BaseOf(TypeDefinition type) {
  const auto tables = TablesOf(type.module);
  const Token base = tables ? Definitions(*tables).BaseOf(type.token) : 0;
  return base == 0 ? std::nullopt : std::optional(Resolve(type.module, base));
}

}  // namespace hotwick::agent::coreclr
