#include "agent/hotspot/probes/unmatched.h"

#include <algorithm>

#include "agent/hotspot/jdk_fields.h"
#include "agent/hotspot/probes/class_resources.h"
#include "agent/hotspot/probes/member_names.h"
#include "base/flat_map.h"
#include "base/hash.h"

namespace hotwick::hotspot {
namespace {

namespace probes = agent::probes;
using bytecode::ClassFile;
using bytecode::Member;
using wire::ProbeKind;

bool ExpectMember(const Java& java, std::string_view pattern) {
  const std::string_view type = base::Head(pattern, pattern.rfind('.'));
  if (type.find_first_of("*?") != std::string_view::npos) return false;
  Name class_name;
  for (const char letter : type) class_name.Append(letter == '.' ? '/' : letter);
  const Local loader(java.jni, SystemLoader(java));
  ClassResource resource;
  if (Local(java.jni, FindLoadedClass(java, class_name.view(), loader.get())).get() != nullptr ||
      Local(java.jni, FindLoadedClass(java, class_name.view(), nullptr)).get() != nullptr ||
      !resource.Read(java, loader.get(), class_name.view())) {
    return false;
  }
  const ClassFile& file = resource.file();
  bool found = false;
  for (const Member& member : NamesMethods() ? file.methods() : file.fields()) {
    if (NamesMethods() && !IsNameable(member)) continue;
    const Name name = FrameName(file.name(), member.name);
    found |= probes::Matches(name.view());
    probes::OfferName(name.view());
  }
  return found;
}

// The classes of one source file are of one package, and some of them name the others.
class LineSearch {
 public:
  LineSearch(const Java& java, NearestLines& lines) : java_(java), lines_(lines) {}

  bool Run() {
    const LoadedClasses all(java_);
    for (jclass one : all.view()) {
      const LoadedClass loaded(java_, one);
      LoadedPool pool;
      if (!probes::MatchesFile(loaded.Source().view()) || !pool.Read(loaded)) continue;
      const Local loader(java_.jni, loaded.Loader());
      if (InNamedClasses(pool.file(), loader.get())) return true;
    }
    // The path may begin anywhere above the package's folders.
    const std::string_view path = Patterns().front().view();
    for (std::string_view rest = base::Head(path, path.rfind('.')); !rest.empty();) {
      if (InClass(rest, nullptr)) return true;
      rest = base::Tail(rest, base::Head(rest, rest.find('/')).size() + 1);
    }
    return false;
  }

 private:
  static constexpr size_t kMaxReads = 128;

  static std::string_view PackageOf(std::string_view name) {
    return base::Head(name, name.rfind('/') + 1);
  }

  bool InClass(std::string_view name, jobject loader) {
    const uint64_t key = base::HashText(name);
    if (read_.Find(key) != nullptr || read_.Put(key, true) == nullptr) return false;
    ClassResource resource;
    if (!resource.Read(java_, loader, name) || !IsOfFile(resource.file())) return false;
    const ClassFile& file = resource.file();
    lines_.AddClass();
    for (const Member& method : file.methods()) {
      if ((method.access & bytecode::kAccBridge) != 0) continue;
      file.ForEachLine(method, [&](uint16_t, uint16_t line) { lines_.AddLine(line); });
    }
    return lines_.Found() || InNamedClasses(file, loader);
  }

  // Its large local is kept out of the frames of the recursion.
  [[gnu::noinline]] static bool IsOfFile(const ClassFile& file) {
    return probes::MatchesFile(SourcePath(file.name(), file.source_file()).view());
  }

  bool InNamedClasses(const ClassFile& pool, jobject loader) {
    // Nested classes come first, as reads are few.
    for (const bool nested : {true, false}) {
      for (size_t index = 1; index < pool.pool_count(); ++index) {
        const std::string_view name = pool.ClassName(index);
        if (name.empty() || name.starts_with('[') || name.starts_with(pool.name()) != nested)
          continue;
        if (PackageOf(name) == PackageOf(pool.name()) && InClass(name, loader)) return true;
      }
    }
    return false;
  }

  const Java& java_;
  NearestLines& lines_;
  base::FlatMap<bool> read_{kMaxReads};
};

void OfferMembers(const LoadedClass& loaded, bool with_bases) {
  const auto offer = [&](std::string_view member) {
    probes::OfferName(FrameName(loaded.name(), member).view());
  };
  if (NamesMethods()) {
    loaded.ForEachMethod([&](jmethodID, const Member& method) {
      if (IsNameable(method)) offer(method.name);
    });
  } else {
    loaded.ForEachField(offer);
  }
  JNIEnv* jni = loaded.java().jni;
  const Local above(jni, with_bases ? jni->GetSuperclass(loaded.get()) : nullptr);
  if (above.get() != nullptr) {
    OfferMembers(LoadedClass(loaded.java(), static_cast<jclass>(above.get())), true);
  }
}

}  // namespace

bool ExpectUnloadedClasses(const Java& java, NearestLines& lines) {
  bool expected = false;
  if (probes::Plan().kind == ProbeKind::kLog) {
    expected = !lines.Found() && LineSearch(java, lines).Run();
  } else if (probes::WantsNearNames()) {
    for (const auto& pattern : Patterns()) expected |= ExpectMember(java, pattern.view());
  }
  if (expected) probes::ExpectLater();
  return expected;
}

void OfferLoadedNames(const Java& java) {
  if (!probes::WantsNearNames()) return;
  const LoadedClasses all(java);
  for (jclass one : all.view()) {
    const LoadedClass loaded(java, one);
    if (loaded.name().empty() || loaded.IsHidden()) continue;
    if (probes::Plan().kind == ProbeKind::kLog) {
      if (const Name path = loaded.Source(); !path.empty()) probes::OfferName(path.view());
      continue;
    }
    const Name type = DottedName(loaded.name());
    // A member of the very class that was named may be inherited.
    const bool is_named = std::ranges::any_of(Patterns(), [&](const auto& pattern) {
      return base::Head(pattern.view(), pattern.view().rfind('.')) == type.view();
    });
    if (is_named) loaded.Link();
    if (is_named || probes::IsNearType(type.view())) OfferMembers(loaded, is_named);
  }
}

}  // namespace hotwick::hotspot
