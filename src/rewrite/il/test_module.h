#pragma once

// For tests: a module's metadata, and method bodies made from bytes.

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "rewrite/il/method_body.h"
#include "rewrite/il/weave.h"

namespace hotwick::rewrite::il::test {

using Blob = std::vector<uint8_t>;

inline Blob Copy(Bytes bytes) { return {bytes.begin(), bytes.end()}; }

inline Blob Join(std::initializer_list<Blob> parts) {
  Blob whole;
  for (const Blob& part : parts) whole.insert(whole.end(), part.begin(), part.end());
  return whole;
}

inline Blob Fixed(size_t size, uint64_t number) {
  Blob bytes;
  for (; size > 0; --size, number >>= 8) bytes.push_back(static_cast<uint8_t>(number));
  return bytes;
}

// An instruction with an operand of four bytes.
inline Blob With(Op op, uint32_t operand) {
  const auto code = static_cast<uint16_t>(op);
  return Join({code > UINT8_MAX ? Blob{kTwoByteLead} : Blob{}, Fixed(1, code), Fixed(4, operand)});
}

inline Blob Tiny(const Blob& code) { return Join({Fixed(1, code.size() << 2 | 2), code}); }

enum class Section : uint8_t { kSmall, kFat };

inline Blob Fat(const Blob& code, Token locals = 0,
                const std::vector<ClauseOf<uint32_t>>& clauses = {},
                Section section = Section::kFat) {
  Blob body = Join({Fixed(2, clauses.empty() ? 0x3013 : 0x301b), Fixed(2, 8), Fixed(4, code.size()),
                    Fixed(4, locals), code});
  if (clauses.empty()) return body;
  const bool fat = section == Section::kFat;
  const size_t wide = fat ? 4 : 2;
  const size_t narrow = fat ? 4 : 1;
  body = Join({body, Blob(-code.size() % 4), Fixed(1, fat ? 0x41 : 0x01),
               Fixed(3, 4 + clauses.size() * (fat ? 24 : 12))});
  for (const auto& one : clauses) {
    body = Join({body, Fixed(wide, static_cast<uint32_t>(one.kind)), Fixed(wide, one.try_start),
                 Fixed(narrow, one.try_end - one.try_start), Fixed(wide, one.handler_start),
                 Fixed(narrow, one.handler_end - one.handler_start),
                 Fixed(4, one.filter + one.caught)});
  }
  return body;
}

class Module final : public Metadata {
 public:
  struct Row {
    std::string name;
    Blob signature;
    Token parent = 0;
    bool is_struct = false;

    bool operator==(const Row&) const = default;
  };

  // Equal rows get one token. A type's name includes its namespace.
  Token Add(Table table, const Row& row) {
    uint32_t count = 0;
    for (const auto& [token, other] : rows_) {
      if (TableOf(token) != table) continue;
      if (other == row) return token;
      ++count;
    }
    return is_full_ ? 0 : rows_.emplace(TokenOf(table, count + 1), row).first->first;
  }
  const Row& operator[](Token token) const {
    static const Row kNone;
    const auto found = rows_.find(token);
    return found == rows_.end() ? kNone : found->second;
  }
  void Fill() { is_full_ = true; }

  Bytes SignatureOf(Token token) const override { return (*this)[token].signature; }
  Token ParentOf(Token token) const override { return (*this)[token].parent; }
  std::string_view NameOf(Token token) const override {
    const std::string_view name = (*this)[token].name;
    return name.substr(name.starts_with('.') ? 0 : name.rfind('.') + 1);
  }
  std::string_view NamespaceOf(Token type) const override {
    const std::string_view name = (*this)[type].name;
    return name.substr(0, name.rfind('.') == std::string_view::npos ? 0 : name.rfind('.'));
  }
  bool IsValueType(Token type) const override { return (*this)[type].is_struct; }

  Token StandAloneSig(Bytes signature) override {
    return AddSigned(Table::kStandAloneSig, {}, signature, 0);
  }
  Token TypeSpec(Bytes signature) override { return AddSigned(Table::kTypeSpec, {}, signature, 0); }
  Token CoreType(std::string_view full_name) override {
    return Add(Table::kTypeRef, {std::string(full_name)});
  }
  Token MemberRef(Token parent, std::string_view name, Bytes signature) override {
    if (parent == 0) std::abort();
    return AddSigned(Table::kMemberRef, name, signature, parent);
  }
  Token MethodSpec(Token method, Bytes arguments) override {
    if (method == 0) std::abort();
    return AddSigned(Table::kMethodSpec, {}, arguments, method);
  }
  Token String(std::string_view utf8) override { return Add(Table{0x70}, {std::string(utf8)}); }

 private:
  Token AddSigned(Table table, std::string_view name, Bytes signature, Token parent) {
    if (signature.empty()) std::abort();
    return Add(table, {std::string(name), Copy(signature), parent});
  }

  std::map<Token, Row> rows_;
  bool is_full_ = false;
};

// Whether the woven body can be read, begins with the original's clauses, and has a map that leads
// from each original instruction, in order, to the start of a new one.
inline bool KeepsTheOutline(Bytes original, const WovenBody& woven) {
  MethodBody before;
  MethodBody after;
  if (!before.Read(original) || !after.Read(woven.bytes.view()) ||
      woven.map.size() != before.instructions().size() ||
      after.clauses().size() < before.clauses().size() ||
      after.header().zeroes_locals != before.header().zeroes_locals) {
    return false;
  }
  for (size_t i = 0; i < woven.map.size(); ++i) {
    const MapEntry& entry = woven.map[i];
    if (entry.old_offset != before.instructions()[i].offset || !after.IndexAt(entry.new_offset) ||
        (i > 0 && entry.new_offset <= woven.map[i - 1].new_offset)) {
      return false;
    }
  }
  return std::ranges::equal(before.clauses(), after.clauses().first(before.clauses().size()),
                            [](const auto& one, const auto& other) {
                              return one.kind == other.kind && one.caught == other.caught;
                            });
}

}  // namespace hotwick::rewrite::il::test
