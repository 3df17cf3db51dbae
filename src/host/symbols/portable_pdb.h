#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "host/symbols/metadata_streams.h"
#include "host/symbols/source_line.h"

namespace hotwick::symbols {

// The lines and locals in a .NET portable PDB, which may be any bytes. Nothing is indexed in
// advance: a look-up decodes the one method that it asks about.
class PortablePdb {
 public:
  static constexpr size_t kIdBytes = 20;

  static std::optional<PortablePdb> From(std::string bytes);

  // What the assembly's debug directory knows it by.
  std::string_view id() const;

  // The last statement that starts at or before an IL offset. Code that the compiler hides goes
  // with the statement before it.
  std::optional<SourceLine> LineAt(uint32_t method_token, uint32_t offset) const;

  // Documents count from 1. Beyond these counts there is nothing.
  uint32_t document_count() const;
  uint32_t method_count() const;
  // Empty where the file is damaged.
  std::string DocumentName(uint32_t row) const;

  struct Statement {
    uint32_t offset = 0;
    uint32_t document = 0;
    uint32_t line = 0;  // Its first.
  };
  // Those that are not hidden, in order. The bytes that are decoded come out of `budget`.
  std::vector<Statement> StatementsOf(uint32_t method_token, size_t& budget) const;

  struct Local {
    uint16_t slot = 0;
    std::string name;
  };
  // Those in scope at an IL offset, from the outermost scope inwards.
  std::vector<Local> LocalsAt(uint32_t method_token, uint32_t offset) const;
  // The same for the locals that are fields of a state machine: the numbers that end their names.
  std::vector<uint32_t> HoistedAt(uint32_t method_token, uint32_t offset) const;
  // For a state machine's MoveNext, the method that it was made from; or else 0.
  uint32_t KickoffOf(uint32_t method_token) const;

 private:
  class Tables;
  struct Points {
    std::string_view blob;
    uint32_t document = 0;  // 0 for a method that spans several.
  };

  explicit PortablePdb(std::string bytes) : bytes_(std::move(bytes)) {}

  unwind::MemoryCopy memory() const;
  // Each is empty where the file is damaged.
  std::string_view BytesOf(MetadataStream stream) const;
  std::string_view Blob(uint32_t index) const;
  Points PointsOf(uint32_t method_token) const;
  size_t DocumentRowBytes() const { return 2 * (tables_.blob_bytes + tables_.guid_bytes); }

  std::string bytes_;
  MetadataStream id_;
  MetadataStream blobs_;
  TableDirectory tables_;
};

}  // namespace hotwick::symbols
