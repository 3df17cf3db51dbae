#pragma once

// Reads names from an assembly's metadata as ECMA-335 (partition II, 22 and 24) lays it out. It
// ends on any bytes.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "agent/coreclr/profiling_api.h"
#include "agent/coreclr/spelling.h"
#include "unwind/memory.h"

namespace hotwick::agent::coreclr {

// Where `offset` is in the PE file at `base`. A flat file lies in memory as it does on disk.
std::optional<uintptr_t> AddressInImage(const unwind::Memory& memory, uintptr_t base, bool flat,
                                        uint32_t offset);

std::optional<uintptr_t> FindMetadata(const unwind::Memory& memory, uintptr_t base, bool flat);

// What tells one build of a module from another.
using Mvid = std::array<char, 16>;

class MetadataTables {
 public:
  // `memory` outlives the result.
  static std::optional<MetadataTables> At(const unwind::Memory& memory, uintptr_t metadata);

  std::optional<Mvid> ReadMvid() const;

  // The other functions take only tokens that are here.
  bool Has(Token definition) const;

  // Gives the type that declares it.
  std::optional<Token> AppendMethodName(Token method, Name& out) const;
  // Where its IL is in the image; 0 if it has none.
  uint32_t BodyOffset(Token method) const;
  // Takes any operand of a call instruction. Nothing is appended if that names no method.
  void AppendCalleeName(Token operand, Name& out) const;
  void AppendTypeName(Token type, Name& out) const;
  std::optional<Token> EnclosingType(Token type) const;
  size_t CountTypeParameters(Token owner) const;
  void AppendTypeParameter(Token owner, size_t index, Name& out) const;
  void AppendFieldName(Token field, Name& out) const;

  // Where the type begins in a field's signature.
  uintptr_t FieldType(Token field) const;
  // These read a signature, and move on in it.
  uint32_t TakeNumber(uintptr_t& signature) const;
  Token TakeType(uintptr_t& signature) const;
  // Takes any token. A type has the same such name where it is defined and where it is referred to.
  void AppendNestedName(Token type, Name& out) const;

  // The tables as they are. Rows count from 1, and a cell that cannot be read is 0.
  struct Column {
    uint8_t table;
    uint8_t index;
  };
  uint32_t Rows(uint8_t table) const { return rows_[table]; }
  uint32_t Cell(Column column, uint32_t row) const;
  // In a sorted column: how many rows hold less than `value`.
  uint32_t CountBelow(Column column, uint32_t value) const;
  void AppendString(uint32_t offset, Name& out) const;
  // Where its content begins.
  uintptr_t BlobAt(uint32_t offset) const;
  uint32_t BlobSize(uint32_t offset) const;
  const unwind::Memory& memory() const { return *memory_; }

 private:
  explicit MetadataTables(const unwind::Memory& memory) : memory_(&memory) {}

  bool ReadTableHeader(uintptr_t address);
  uint8_t WidthOf(char kind) const;

  const unwind::Memory* memory_;
  uintptr_t strings_ = 0;
  uintptr_t guids_ = 0;
  uintptr_t blobs_ = 0;
  uint8_t wide_heaps_ = 0;
  std::array<uint8_t, 128> widths_{};  // By the letter for a kind of column.
  std::array<uint32_t, 64> rows_{};
  std::array<uint8_t, 64> row_bytes_{};
  std::array<uintptr_t, 64> starts_{};
};

}  // namespace hotwick::agent::coreclr
