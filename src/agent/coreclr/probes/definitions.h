#pragma once

// What a module's metadata says of its types and their members, beyond their names.

#include <cstdint>
#include <optional>
#include <string_view>

#include "agent/coreclr/metadata_tables.h"

namespace hotwick::agent::coreclr {

// The tokens from `first` up to `last`, which is not among them.
struct TokenRange {
  struct Iterator {
    Token token;

    Token operator*() const { return token; }
    void operator++() { ++token; }
    bool operator==(const Iterator&) const = default;
  };

  Token first;
  Token last;

  Iterator begin() const { return {first}; }
  Iterator end() const { return {last}; }
  size_t size() const { return last - first; }
};

constexpr uint32_t RowIn(Token token) { return token & 0xff'ffff; }
constexpr bool IsTypeDefinition(Token token) { return token >> 24 == 0x02; }

class Definitions {
 public:
  // `tables` outlive it.
  explicit Definitions(const MetadataTables& tables) : tables_(tables) {}

  void AppendAssemblyName(Name& out) const;

  TokenRange Types() const;
  TokenRange MethodsOf(Token type) const;
  TokenRange FieldsOf(Token type) const;
  // A definition or a reference, without any type arguments; 0 if there is none.
  Token BaseOf(Token type) const;

  // `name` is spelled as by AppendNestedName, here and below. 0 if there is none.
  Token FindType(std::string_view name) const;
  // Appends the name of the assembly that has a type which has moved from this one.
  void AppendNewHome(std::string_view name, Name& out) const;
  // The same for a reference to a type. Nothing is appended if it is to this module.
  void AppendHome(Token reference, Name& out) const;

  void AppendMethodName(Token method, Name& out) const;
  // Why a method has no IL, or nothing if it has.
  std::string_view WhyWithoutBody(Token method) const;
  // Without `this`.
  size_t CountParameters(Token method) const;
  void AppendParameterName(Token method, size_t index, Name& out) const;
  // `owner` is a type or a method.
  bool HasAttribute(Token owner, std::string_view name) const;

  bool IsConstant(Token field) const;
  // The first `bytes` of its value.
  std::optional<uint64_t> ConstantOf(Token field, size_t bytes) const;

 private:
  TokenRange ListOf(MetadataTables::Column column, uint32_t row, uint8_t table) const;
  bool HasText(MetadataTables::Column column, uint32_t row, std::string_view text) const;
  Token TypeOfAttribute(uint32_t row) const;

  const MetadataTables& tables_;
};

}  // namespace hotwick::agent::coreclr
