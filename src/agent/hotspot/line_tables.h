#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "agent/core/names.h"
#include "agent/hotspot/source_map.h"
#include "base/array.h"

namespace hotwick::hotspot {

// The agent's own copies of methods' line tables, which outlive the methods.
class LineTables {
 public:
  struct Table {
    wire::SymbolId symbol;  // With the class's own source file.
    uint32_t first, size;
  };
  struct Source {
    wire::SymbolId symbol;
    uint32_t line;  // 0 when it is not known.
  };
  // All in modified UTF-8, and empty where the class has none.
  struct ClassSource {
    std::string_view file;
    std::string_view debug_extension;
  };

  static constexpr std::string_view kMapTooLarge =
      "A class's source map is too large, so some of its frames have the lines of the generated "
      "file.";

  explicit LineTables(agent::Names& names) : names_(names) {}

  // A table is made by adding its rows, in the class file's order, and then ending it.
  void AddRow(uint16_t bytecode_index, uint16_t line);
  // `packed` starts with the table as a ConstMethod keeps it. A malformed one adds nothing.
  void AddPackedRows(std::span<const std::byte> packed, uint8_t excluded_bytes);
  Table EndTable(std::string_view frame_name, ClassSource source);

  Source Find(const Table& table, std::optional<uint32_t> bytecode_index) const;

  // Whether another table may not fit. Clear makes room, and ends the life of every table.
  bool full() const { return rows_.size() > kMaxRows - UINT16_MAX; }
  void Clear();

 private:
  struct Row {
    uint16_t bytecode_index;
    uint16_t order;
    Source source;
  };
  static constexpr size_t kMaxRows = size_t{1} << 19;

  wire::SymbolId Symbol(std::string_view frame_name, std::string_view file);

  agent::Names& names_;
  SourceMap source_map_;
  base::Array<Row> rows_{kMaxRows};
  uint32_t ended_rows_ = 0;
};

}  // namespace hotwick::hotspot
