#include "host/symbols/disassembler.h"

#include <capstone/capstone.h>
#include <dlfcn.h>

#include "arch/host/symbols/instruction_set.h"

namespace hotwick::symbols {
namespace {

// It is large, and only a crash needs it, so no command waits for it to be loaded.
void* Library() {
  static void* const kLibrary =
      dlopen(("libcapstone.so." + std::to_string(CS_API_MAJOR)).c_str(), RTLD_NOW | RTLD_LOCAL);
  return kLibrary;
}

template <typename Function>
Function* Find(const char* name) {
  return Library() == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(Library(), name));
}

}  // namespace

std::optional<Instruction> Disassemble(std::span<const uint8_t> bytes, uint64_t address) {
  auto* open = Find<decltype(cs_open)>("cs_open");
  auto* decode = Find<decltype(cs_disasm_iter)>("cs_disasm_iter");
  auto* close = Find<decltype(cs_close)>("cs_close");
  csh handle = 0;
  if (open == nullptr || decode == nullptr || close == nullptr ||
      open(kInstructionSet, kInstructionMode, &handle) != CS_ERR_OK) {
    return std::nullopt;
  }
  const uint8_t* code = bytes.data();
  size_t size = bytes.size();
  cs_insn decoded{};
  const bool valid = decode(handle, &code, &size, &address, &decoded);
  close(&handle);
  if (!valid) return std::nullopt;
  std::string text = decoded.mnemonic;
  if (decoded.op_str[0] != '\0') text.append(" ").append(decoded.op_str);
  return Instruction{decoded.size, text};
}

}  // namespace hotwick::symbols
