#include "agent/hotspot/line_tables.h"

#include <algorithm>
#include <utility>

#include "agent/hotspot/debug_info.h"
#include "agent/hotspot/java_names.h"
#include "base/sort.h"
#include "unwind/memory.h"

namespace hotwick::hotspot {
namespace {

// The sign is in the lowest bit.
uint32_t Signed(uint32_t packed) { return (packed >> 1) ^ (0 - (packed & 1)); }

}  // namespace

void LineTables::AddRow(uint16_t bytecode_index, uint16_t line) {
  const size_t order = rows_.size() - ended_rows_;
  if (order >= UINT16_MAX) return;
  (void)rows_.Push({bytecode_index, static_cast<uint16_t>(order), {.line = line}});
}

// Each row is a step from the one before: five bits for the index and three for the line, or else
// an escape and two packed integers.
void LineTables::AddPackedRows(std::span<const std::byte> packed, uint8_t excluded_bytes) {
  constexpr uint8_t kEnd = 0;
  constexpr uint8_t kEscape = 0xff;
  const unwind::MemoryCopy memory(0, packed);
  uintptr_t address = 0;
  for (uint32_t index = 0, line = 0; const auto step = memory.Load<uint8_t>(address++);) {
    if (*step == kEnd) return;
    if (*step == kEscape) {
      const auto index_step = ReadPackedInteger(memory, address, excluded_bytes);
      const auto line_step = ReadPackedInteger(memory, address, excluded_bytes);
      if (!index_step || !line_step) break;
      index += Signed(*index_step);
      line += Signed(*line_step);
    } else {
      index += *step >> 3;
      line += *step & 7;
    }
    if (index > UINT16_MAX || line > UINT16_MAX) break;
    AddRow(static_cast<uint16_t>(index), static_cast<uint16_t>(line));
  }
  rows_.Truncate(ended_rows_);
}

LineTables::Table LineTables::EndTable(std::string_view frame_name, ClassSource source) {
  const uint32_t first = std::exchange(ended_rows_, static_cast<uint32_t>(rows_.size()));
  const Table table{Symbol(frame_name, source.file), first, ended_rows_ - first};
  const std::span rows(rows_.data() + first, table.size);
  base::HeapSort(rows, {}, [](const Row& row) { return std::pair(row.bytecode_index, row.order); });
  source_map_.Parse(source.debug_extension);
  if (source_map_.overflowed()) names_.Note(kMapTooLarge);
  for (Row& row : rows) {
    const auto origin = source_map_.Find(row.source.line);
    row.source = origin ? Source{Symbol(frame_name, origin->file), origin->line}
                        : Source{table.symbol, row.source.line};
    if (row.source.symbol == wire::SymbolId::kNone) row.source = {table.symbol, 0};
  }
  return table;
}

// Of rows with one index, the JVM too takes the first at that index, and the last after it.
LineTables::Source LineTables::Find(const Table& table,
                                    std::optional<uint32_t> bytecode_index) const {
  if (!bytecode_index) return {table.symbol, 0};
  const std::span rows(rows_.data() + table.first, table.size);
  const auto next = std::ranges::lower_bound(rows, *bytecode_index, {}, &Row::bytecode_index);
  if (next != rows.end() && next->bytecode_index == *bytecode_index) return next->source;
  return next == rows.begin() ? Source{table.symbol, 0} : (next - 1)->source;
}

void LineTables::Clear() {
  rows_.Clear();
  ended_rows_ = 0;
}

wire::SymbolId LineTables::Symbol(std::string_view frame_name, std::string_view file) {
  Name utf8;
  AppendUtf8(utf8, file);
  return names_.Symbol(wire::SymbolRole::kMethod, frame_name, utf8.view());
}

}  // namespace hotwick::hotspot
