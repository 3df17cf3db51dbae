#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "agent/hotspot/probes/loaded_class.h"
#include "agent/probe/probes.h"
#include "base/flat_map.h"
#include "base/mutex.h"
#include "rewrite/bytecode/instruction.h"

namespace hotwick::hotspot {

// An instruction may name a field by any subclass of the class that declares it. This finds the
// declaration, by what it has been told of classes. Names are as in class files, and namesakes in
// different loaders count as one. Any thread may use it.
class WatchedFields {
 public:
  // A watched field gets its site here. The second links a class that may declare one.
  void AddFile(const bytecode::ClassFile& file);
  void AddLoaded(const LoadedClass& loaded, bool with_bases = false);

  // kNone for a field that is not watched, and nothing while a class on the way to its declaration
  // is not known.
  std::optional<agent::probes::SiteId> Find(std::string_view owner, std::string_view field);
  // Whether the instruction is an access that is wanted, or may turn out to be.
  bool MayBeAccessedBy(const bytecode::ClassFile& pool, const bytecode::Instruction& instruction);
  // A quicker test, of a whole class.
  bool MayBeNamedIn(const bytecode::ClassFile& pool);

  // Tells the user of a method or a class that may have accesses, and cannot be probed.
  void NoteUnseen(std::string_view place, std::string_view why);

 private:
  static constexpr size_t kMaxClasses = size_t{1} << 20;
  static constexpr size_t kMaxUnseenNamed = 10;

  // A class's fields come first.
  void AddField(std::string_view class_name, std::string_view field);
  void AddClass(std::string_view class_name, std::string_view base_name);
  // Whether a class that is not known may have a watched field of that name. It needs the lock.
  bool MayInherit(std::string_view owner, uint64_t field_hash);

  base::Mutex mutex_;
  base::FlatMap<uint64_t> bases_{kMaxClasses};  // 0 above the last.
  base::FlatMap<agent::probes::SiteId> fields_{kMaxClasses};
  base::FlatMap<bool> watched_names_{kMaxClasses};
  base::FlatMap<bool> unseen_{kMaxUnseenNamed};
};

}  // namespace hotwick::hotspot
