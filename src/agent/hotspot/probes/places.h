#pragma once

// Woven code names itself to the bridge by a PlaceId. A place says which site counts it, and what
// the values are that it passes. Equal places share an id, so classes may come and go for ever.

#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

#include "agent/hotspot/probes/arena.h"
#include "agent/hotspot/probes/class_shapes.h"
#include "agent/hotspot/probes/loaded_class.h"
#include "agent/probe/probes.h"
#include "base/flat_map.h"
#include "base/mutex.h"

namespace hotwick::hotspot {

// 15 bits that differ from session to session, and then an index of 16. Never 0.
using PlaceId = uint32_t;

struct PassedValue {
  std::string_view name;  // Empty if it is not known, or the value is left out.
  char type;              // The first letter of its descriptor; 'V' if it is left out.
  int parameter;          // Which one it is, or -1.
};

// Its texts end in a zero byte, once Places has copied them.
struct ProbePlace {
  std::span<const PassedValue> values;
  size_t parameter_count = 0;
  char type = 'V';  // Of the result, or of the field.
  // For inject: which object stands for the result.
  uint8_t injected = 0;
  // For watch.
  bool is_write = false;
  bool is_static = false;
  std::string_view owner;  // As the instruction names them.
  std::string_view field;
};

inline constexpr size_t kMaxPlaces = size_t{1} << 16;

// Each holds an id and its site. They outlast the session, as calls in flight do.
extern constinit std::array<std::atomic<uint64_t>, kMaxPlaces> g_place_sites;

class Places {
 public:
  Places();

  // Copies a place in the method of that frame name, whose class has that ClassKey. A new one lacks
  // a site until it is settled. 0 when there is no room.
  PlaceId Add(const ProbePlace& place, std::string_view method, uint64_t class_key);
  // Null for an id of another session.
  const ProbePlace* Find(PlaceId id) const;
  // The class whose code has called the bridge with this id, as a local reference; or null.
  jclass Caller(const Java& java, ClassShapes& shapes, PlaceId id);

  // These three work at any time, without a session.
  static agent::probes::SiteId SiteOf(PlaceId id) {
    const uint64_t entry = EntryOf(id).load(std::memory_order_acquire);
    return static_cast<agent::probes::SiteId>(entry >> 32 == id ? entry : 0);
  }
  static bool LacksSite(PlaceId id) {
    return EntryOf(id).load(std::memory_order_acquire) == uint64_t{id} << 32;
  }
  // With kNone, the place does nothing from now on.
  static void Settle(PlaceId id, agent::probes::SiteId site);

 private:
  // To ask JVMTI for a frame holds up all virtual threads. So the answer is kept, unless classes of
  // several loaders have the place.
  struct Holder {
    std::atomic<uint64_t> only_key;
    std::atomic<const ClassShape*> shape;
  };

  static std::atomic<uint64_t>& EntryOf(PlaceId id) { return g_place_sites[id % kMaxPlaces]; }

  const PlaceId first_id_;
  Arena arena_{size_t{32} << 20};
  ProbePlace* const places_;
  Holder* const holders_;
  std::atomic<uint32_t> count_ = 0;
  base::Mutex mutex_;
  base::FlatMap<PlaceId> ids_{kMaxPlaces};
};

}  // namespace hotwick::hotspot
