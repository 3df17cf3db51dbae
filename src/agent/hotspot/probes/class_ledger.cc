#include "agent/hotspot/probes/class_ledger.h"

#include "agent/probe/probes.h"
#include "base/hash.h"

namespace hotwick::hotspot {

bool ClassLedger::MarkSeen(uint64_t key) {
  const base::Mutex::Lock lock(mutex_);
  if (seen_.Find(key) != nullptr) return false;
  if (seen_.Put(key, true) != nullptr) return true;
  agent::probes::Note("There are too many classes to keep track of, so some may have no probe.");
  return false;
}

bool ClassLedger::AddEdit(uint64_t key, Edit edit) {
  const uint64_t content = base::HashText(bytecode::AsText(edit.before));
  const base::Mutex::Lock lock(mutex_);
  if (closed_) return false;
  const bytecode::Bytes* copy = copies_.Find(content);
  if (copy == nullptr) {
    const std::string_view text = arena_.Copy(bytecode::AsText(edit.before));
    copy = copies_.Put(content, {reinterpret_cast<const uint8_t*>(text.data()), text.size()});
  }
  edit.before = copy == nullptr ? bytecode::Bytes() : *copy;
  return edits_.Put(key, edit) != nullptr;
}

std::optional<ClassLedger::Edit> ClassLedger::FindEdit(uint64_t key) {
  const base::Mutex::Lock lock(mutex_);
  const Edit* edit = edits_.Find(key);
  return edit == nullptr ? std::nullopt : std::optional(*edit);
}

bool ClassLedger::Close() {
  const base::Mutex::Lock lock(mutex_);
  closed_ = true;
  return edits_.size() != 0;
}

}  // namespace hotwick::hotspot
