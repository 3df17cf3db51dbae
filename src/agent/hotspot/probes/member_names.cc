#include "agent/hotspot/probes/member_names.h"

#include <algorithm>

#include "rewrite/bytecode/bridge.h"

namespace hotwick::hotspot {

bool MayConcern(std::string_view class_name) {
  if (class_name == bytecode::kBridgeName) return false;
  return !NamesMethods() || agent::probes::MayMatchType(DottedName(class_name).view());
}

bool MayMatchMember(std::string_view name) {
  Name utf8;
  AppendUtf8(utf8, name);
  return std::ranges::any_of(Patterns(), [&](const auto& pattern) {
    const std::string_view last = base::Tail(pattern.view(), pattern.view().rfind('.') + 1);
    // A wildcard can stand for the dot before the name too.
    const size_t wildcard = last.find_last_of("*?");
    if (wildcard == std::string_view::npos) return utf8.view() == last;
    return utf8.view().ends_with(base::Tail(last, wildcard + 1));
  });
}

bool LinkIfItMayMatch(const LoadedClass& loaded) {
  LoadedPool pool;
  if (loaded.IsLinked()) return true;
  if (!pool.Read(loaded)) return false;
  for (size_t index = 1; index < pool.file().pool_count(); ++index) {
    if (pool.file().TagAt(index) != bytecode::Tag::kUtf8) continue;
    if (MayMatchMember(pool.file().Utf8(index))) return loaded.Link();
  }
  return false;
}

bool IsNameable(const bytecode::Member& method) {
  if ((method.access & bytecode::kAccBridge) != 0) return false;
  if (method.name != "<clinit>") return true;
  return std::ranges::any_of(
      Patterns(), [](const auto& pattern) { return pattern.view().ends_with("<clinit>"); });
}

}  // namespace hotwick::hotspot
