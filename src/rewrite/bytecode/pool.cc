#include "rewrite/bytecode/pool.h"

#include <utility>

#include "base/hash.h"

namespace hotwick::bytecode {
namespace {

uint64_t KeyOf(Bytes entry) { return base::HashText(AsText(entry)) | 1; }

}  // namespace

uint16_t Pool::Utf8(std::string_view text) {
  if (text.size() > UINT16_MAX) {
    overflow_ = true;
    return 0;
  }
  entry_.Truncate(0);
  entry_.U1(static_cast<size_t>(Tag::kUtf8));
  entry_.U2(text.size());
  entry_.Append(text);
  return AddEntry();
}

uint16_t Pool::Class(std::string_view name, size_t dimensions) {
  if (dimensions != 0) {
    const bool plain = !name.starts_with('[');
    name_.Truncate(0);
    for (size_t i = 0; i < dimensions; ++i) name_.U1('[');
    if (plain) name_.U1('L');
    name_.Append(name);
    if (plain) name_.U1(';');
    name = AsText(name_.view());
  }
  const uint16_t text = Utf8(name);
  if (text == 0) return 0;
  entry_.Truncate(0);
  entry_.U1(static_cast<size_t>(Tag::kClass));
  entry_.U2(text);
  return AddEntry();
}

uint16_t Pool::Member(Tag tag, const Reference& member) {
  const uint16_t owner = Class(member.owner);
  const uint16_t name = Utf8(member.name);
  return Pair(tag, owner, Pair(Tag::kNameAndType, name, Utf8(member.descriptor)));
}

bool Pool::TakeOverflow() { return std::exchange(overflow_, false); }

void Pool::LearnOldEntries() {
  for (size_t index = 1; index < file_.pool_count(); ++index) {
    const Tag tag = file_.TagAt(index);
    if (tag != Tag::kUtf8 && tag != Tag::kClass) continue;
    const size_t at = file_.ConstantAt(index).Since(file_.bytes()).size() - 1;
    const Bytes entry = file_.bytes().subspan(at, 3 + file_.Utf8(index).size());
    const Known known{static_cast<uint32_t>(at), static_cast<uint16_t>(index)};
    if (known_.Put(KeyOf(entry), known) == nullptr) ok_ = false;
  }
}

uint16_t Pool::Pair(Tag tag, uint16_t first, uint16_t second) {
  if (first == 0 || second == 0) return 0;
  entry_.Truncate(0);
  entry_.U1(static_cast<size_t>(tag));
  entry_.U2(first);
  entry_.U2(second);
  return AddEntry();
}

uint16_t Pool::AddEntry() {
  if (!std::exchange(learnt_, true)) LearnOldEntries();
  if (!ok()) return 0;
  const Bytes entry = entry_.view();
  const uint64_t key = KeyOf(entry);
  if (const Known* known = known_.Find(key)) {
    const Bytes home = known->index < file_.pool_count() ? file_.bytes() : added_.view();
    if (AsText(home.subspan(known->at)).starts_with(AsText(entry))) return known->index;
  }
  if (count_ >= UINT16_MAX) {
    overflow_ = true;
    return 0;
  }
  const Known known{static_cast<uint32_t>(added_.size()), static_cast<uint16_t>(count_++)};
  added_.Append(entry);
  if (known_.Put(key, known) == nullptr) ok_ = false;
  return known.index;
}

}  // namespace hotwick::bytecode
