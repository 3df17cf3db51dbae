#pragma once

#include <optional>

#include "agent/coreclr/probes/points.h"
#include "base/array.h"
#include "base/flat_map.h"
#include "base/mutex.h"
#include "rewrite/il/woven_body.h"

namespace hotwick::agent::coreclr {

// For when one of the callers that a probe has slowed cannot be recompiled at its end.
void NoteSlowCallers();

// The methods that a session has had recompiled: those with a probe, and those that had inlined
// one. None is of a module that can be unloaded.
class Rejits {
 public:
  explicit Rejits(ComObject* info) : info_(info) {}

  // One thread at a time calls these. The requests can wait for a collection.

  bool HasBody(ModuleId module, Token method);
  bool HasBodyIn(ModuleId module);
  bool has_requested() const { return has_requested_; }
  // `point` is any of those in the body. False when there is no room.
  bool Add(ModuleId module, Token method, PointId point, const rewrite::il::WovenBody& body);
  // Asks for what has been added since the last call. False if the runtime refuses.
  bool Request();
  // The runtime's search for inliners misses a module that is still being loaded. After an attach
  // it will not tell them either: this is false then, and RequestAgain is to follow the load.
  bool RequestInlinersIn(ModuleId module);
  void RequestAgain(ModuleId module);
  // Gives every method its first code back, which for an inliner is as fast as it was.
  void RevertAll();
  void ListProbed(base::Array<MethodDefinition>& methods);
  // After RevertAll: has these compiled anew from their own IL, as their first code is slow. So is
  // any that an earlier session has renewed and this one has reverted.
  void Renew(std::span<const MethodDefinition> methods);

  // The runtime's callbacks call these. They wait for nothing but each other.

  void Supply(ModuleId module, Token method, ComObject* control);
  void KeepLines(ModuleId module, Token method, RejitId version);
  // 0 for a method without a probe.
  PointId PointIn(ModuleId module, Token method);
  bool WillRevert(MethodDefinition method);

 private:
  static constexpr size_t kMaxMethods = 1 << 17;

  struct Method {
    ModuleId module;
    Token token;
    PointId point;  // 0 for an inliner, which has none of what follows.
    bool requested;
    uint32_t first_byte, byte_count, first_entry, entry_count;
  };
  struct Batch;

  template <typename Test>
  void Gather(Batch& batch, Test wanted);
  bool RequestWithInliners(const Batch& batch);
  // Null for an inliner.
  const Method* FindProbed(ModuleId module, Token method);

  ComObject* const info_;
  bool has_requested_ = false;
  base::Mutex mutex_;  // Guards all below.
  base::FlatMap<Method> methods_{kMaxMethods};
  base::Array<uint8_t> bytes_{size_t{64} << 20};
  base::Array<rewrite::il::MapEntry> entries_{size_t{4} << 20};
  bool reverted_ = false;
  bool overflowed_ = false;  // An inliner found no room. It is final once `reverted_` is set.
};

}  // namespace hotwick::agent::coreclr
