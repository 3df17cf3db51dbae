#include "agent/hotspot/probes/places.h"

#include "base/hash.h"

namespace hotwick::hotspot {

constinit std::array<std::atomic<uint64_t>, kMaxPlaces> g_place_sites{};

namespace {

using agent::probes::SiteId;

constexpr uint32_t kGenerations = 0x7fff;
constinit std::atomic<uint32_t> g_sessions = 0;

uint64_t HashOf(const ProbePlace& place, std::string_view method) {
  uint64_t hash = base::HashText(place.field, base::HashText(place.owner, base::HashText(method)));
  for (const uint64_t part : {uint64_t{place.parameter_count}, static_cast<uint64_t>(place.type),
                              uint64_t{place.injected}, static_cast<uint64_t>(place.is_write),
                              static_cast<uint64_t>(place.is_static)}) {
    hash = base::Hash(part, hash);
  }
  for (const PassedValue& value : place.values) {
    hash = base::HashText(value.name, base::Hash(value.type, base::Hash(value.parameter, hash)));
  }
  return hash;
}

}  // namespace

Places::Places()
    : first_id_(static_cast<PlaceId>((1 + g_sessions++ % kGenerations) * kMaxPlaces)),
      places_(arena_.Take<ProbePlace>(kMaxPlaces)),
      holders_(arena_.Take<Holder>(kMaxPlaces)) {}

PlaceId Places::Add(const ProbePlace& place, std::string_view method, uint64_t class_key) {
  const uint64_t hash = HashOf(place, method);
  const base::Mutex::Lock lock(mutex_);
  if (const PlaceId* known = ids_.Find(hash)) {
    Holder& holder = holders_[*known - first_id_];
    if (holder.only_key.load() != class_key) holder.only_key.store(0);
    return *known;
  }
  ProbePlace copy = place;
  copy.owner = arena_.Copy(place.owner);
  copy.field = arena_.Copy(place.field);
  auto* values = arena_.Take<PassedValue>(place.values.size());
  if (places_ == nullptr || values == nullptr) return 0;
  for (size_t index = 0; index < place.values.size(); ++index) {
    values[index] = place.values[index];
    values[index].name = arena_.Copy(values[index].name);
  }
  const uint32_t index = count_.load();
  const PlaceId id = first_id_ + index;
  if (arena_.overflowed() || ids_.Put(hash, id) == nullptr) return 0;
  copy.values = {values, place.values.size()};
  places_[index] = copy;
  holders_[index].only_key.store(class_key);
  count_.store(index + 1);
  EntryOf(id).store(uint64_t{id} << 32);
  return id;
}

const ProbePlace* Places::Find(PlaceId id) const {
  return id - first_id_ < count_.load() ? &places_[id - first_id_] : nullptr;
}

jclass Places::Caller(const Java& java, ClassShapes& shapes, PlaceId id) {
  Holder& holder = holders_[id - first_id_];
  const bool is_unique = holder.only_key.load() != 0;
  if (const ClassShape* shape = holder.shape.load(); shape != nullptr && is_unique) {
    if (jobject known = java.jni->NewLocalRef(shape->java_class)) return static_cast<jclass>(known);
  }
  jclass caller = CallerOfBridge(java.jvmti);
  if (caller != nullptr && is_unique) holder.shape.store(shapes.Of(java.jni, caller));
  return caller;
}

void Places::Settle(PlaceId id, SiteId site) {
  uint64_t entry = EntryOf(id).load();
  if (entry >> 32 != id) return;
  EntryOf(id).compare_exchange_strong(
      entry, site == SiteId::kNone ? 0 : uint64_t{id} << 32 | static_cast<uint32_t>(site));
}

}  // namespace hotwick::hotspot
