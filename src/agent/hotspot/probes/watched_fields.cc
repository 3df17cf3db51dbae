#include "agent/hotspot/probes/watched_fields.h"

#include "agent/hotspot/java_names.h"
#include "agent/hotspot/jdk_fields.h"
#include "agent/hotspot/probes/member_names.h"
#include "base/hash.h"

namespace hotwick::hotspot {
namespace {

namespace probes = agent::probes;

constexpr std::string_view kFull =
    "There are too many classes to keep track of, so some accesses to the field may be missed.";

}  // namespace

void WatchedFields::AddFile(const bytecode::ClassFile& file) {
  for (const bytecode::Member& field : file.fields()) AddField(file.name(), field.name);
  AddClass(file.name(), file.super_name());
}

void WatchedFields::AddLoaded(const LoadedClass& loaded, bool with_bases) {
  LinkIfItMayMatch(loaded);
  loaded.ForEachField([&](std::string_view field) { AddField(loaded.name(), field); });
  JNIEnv* jni = loaded.java().jni;
  const Local above(jni, jni->GetSuperclass(loaded.get()));
  if (above.get() == nullptr) return AddClass(loaded.name(), {});
  const LoadedClass base_class(loaded.java(), static_cast<jclass>(above.get()));
  if (with_bases) AddLoaded(base_class, true);
  AddClass(loaded.name(), base_class.name());
}

void WatchedFields::AddField(std::string_view class_name, std::string_view field) {
  if (!MayMatchMember(field)) return;
  const Name name = FrameName(class_name, field);
  const auto site =
      probes::Matches(name.view()) ? probes::AddSite(name.view()) : probes::SiteId::kNone;
  const base::Mutex::Lock lock(mutex_);
  const uint64_t key = base::Hash(base::HashText(class_name), base::HashText(field));
  if (fields_.Put(key, site) == nullptr) probes::Note(kFull);
  if (site != probes::SiteId::kNone) watched_names_.Put(base::HashText(field), true);
}

void WatchedFields::AddClass(std::string_view class_name, std::string_view base_name) {
  const base::Mutex::Lock lock(mutex_);
  const uint64_t base_hash = base_name.empty() ? 0 : base::HashText(base_name);
  if (bases_.Put(base::HashText(class_name), base_hash) == nullptr) probes::Note(kFull);
}

std::optional<probes::SiteId> WatchedFields::Find(std::string_view owner, std::string_view field) {
  if (!MayMatchMember(field)) return probes::SiteId::kNone;
  constexpr int kMaxDepth = 256;  // Namesakes can make a circle.
  const uint64_t field_hash = base::HashText(field);
  uint64_t owner_hash = base::HashText(owner);
  const base::Mutex::Lock lock(mutex_);
  for (int depth = 0; depth < kMaxDepth && owner_hash != 0; ++depth) {
    if (const auto* site = fields_.Find(base::Hash(owner_hash, field_hash))) return *site;
    const uint64_t* base_hash = bases_.Find(owner_hash);
    if (base_hash == nullptr) {
      if (MayInherit(owner, field_hash)) return std::nullopt;
      break;
    }
    owner_hash = *base_hash;
  }
  return probes::SiteId::kNone;
}

// Once the class of `Cart.*` is known, so are the names that the star stands for. Otherwise every
// class that has an access to any class not yet loaded would be rewritten.
bool WatchedFields::MayInherit(std::string_view owner, uint64_t field_hash) {
  const std::string_view pattern = Patterns().front().view();
  const std::string_view type = base::Head(pattern, pattern.rfind('.'));
  return watched_names_.size() == 0 || watched_names_.Find(field_hash) != nullptr ||
         type.find_first_of("*?") != std::string_view::npos ||
         probes::MayMatchType(DottedName(owner).view());
}

bool WatchedFields::MayBeAccessedBy(const bytecode::ClassFile& pool,
                                    const bytecode::Instruction& instruction) {
  const bool writes =
      instruction.opcode == bytecode::kPutfield || instruction.opcode == bytecode::kPutstatic;
  if (!instruction.is_field_access() || (!writes && probes::Plan().reads == 0)) return false;
  const bytecode::Reference field = pool.ReferenceAt(instruction.operand);
  return Find(field.owner, field.name) != probes::SiteId::kNone;
}

bool WatchedFields::MayBeNamedIn(const bytecode::ClassFile& pool) {
  for (size_t index = 1; index < pool.pool_count(); ++index) {
    if (pool.TagAt(index) != bytecode::Tag::kField) continue;
    const bytecode::Reference field = pool.ReferenceAt(index);
    if (Find(field.owner, field.name) != probes::SiteId::kNone) return true;
  }
  return false;
}

void WatchedFields::NoteUnseen(std::string_view place, std::string_view why) {
  Name note;
  note.Append("Accesses in ").Append(place).Append(" are not seen: ").Append(why).Append('.');
  const base::Mutex::Lock lock(mutex_);
  const bool has_room = unseen_.Put(base::HashText(note.view()) | 1, true) != nullptr;
  probes::Note(has_room ? note.view() : "Accesses in yet more methods are not seen.");
}

}  // namespace hotwick::hotspot
