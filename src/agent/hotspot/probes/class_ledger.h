#pragma once

#include <cstdint>
#include <optional>

#include "agent/hotspot/probes/arena.h"
#include "base/flat_map.h"
#include "base/mutex.h"
#include "rewrite/bytecode/bytes.h"

namespace hotwick::hotspot {

// What has been done to which class, by its ClassKey. It keeps none from unloading. Any thread may
// use it, and it never calls the JVM.
class ClassLedger {
 public:
  struct Edit {
    bytecode::Bytes before;  // Empty if there was no room to keep it.
    uint64_t print_before;
    uint64_t print_after;
  };

  // Returns whether the class is new here. None is once there is no room, which the user is told.
  bool MarkSeen(uint64_t key);

  // False if the class must not be woven: there is no room, or the removal has begun.
  [[nodiscard]] bool AddEdit(uint64_t key, Edit edit);
  std::optional<Edit> FindEdit(uint64_t key);
  // Returns whether there is any edit.
  bool Close();

 private:
  static constexpr size_t kMaxClasses = size_t{1} << 20;

  base::Mutex mutex_;
  base::FlatMap<bool> seen_{kMaxClasses};
  base::FlatMap<Edit> edits_{kMaxClasses};
  base::FlatMap<bytecode::Bytes> copies_{kMaxClasses};  // By the hash of their content.
  Arena arena_{size_t{32} << 20};
  bool closed_ = false;
};

}  // namespace hotwick::hotspot
