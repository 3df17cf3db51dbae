#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "unwind/dwarf_cursor.h"
#include "unwind/rule.h"

namespace hotwick::unwind {

// Runs DWARF call frame instructions up to one address, following only what a Rule holds.
class CfiProgram {
 public:
  struct Units {
    uint64_t code = 1;
    int64_t data = 1;
  };

  CfiProgram(Units units, uintptr_t function_start, uintptr_t instruction)
      : units_(units), location_(function_start), instruction_(instruction) {}

  // `common` is the CIE's instructions, and `own` the FDE's.
  std::optional<Rule> Run(DwarfCursor common, DwarfCursor own);

 private:
  struct Row {
    Rule rule{.return_offset = Rule::JustCalled().return_offset};
    bool cfa_known = false;
    bool fp_known = true;
    bool return_known = true;
    bool outermost = false;
  };

  bool Execute(DwarfCursor& code);
  bool ExecuteOnCfa(uint8_t opcode, DwarfCursor& code);
  bool ExecuteOnRegister(uint8_t opcode, DwarfCursor& code);
  void SetCfaBase(uint64_t number);
  void SetCfaExpression(DwarfCursor expression);
  void SetSaved(uint64_t number, uint64_t units);
  void SetSavedExpression(uint64_t number, DwarfCursor expression);
  void SetUnfollowed(uint64_t number);
  void Restore(uint64_t number, const Row& from);

  Units units_;
  uintptr_t location_;
  uintptr_t instruction_;
  Row row_;
  Row initial_;
  std::array<Row, 8> remembered_;
  size_t remembered_count_ = 0;
};

}  // namespace hotwick::unwind
