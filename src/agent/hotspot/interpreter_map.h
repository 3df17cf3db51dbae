#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "agent/hotspot/code_cache.h"
#include "agent/hotspot/code_paths.h"
#include "agent/hotspot/layout.h"

namespace hotwick::hotspot {

// Where the interpreter is, and where in it fp is not the running method's.
class InterpreterMap {
 public:
  enum class Part : uint8_t {
    kEntry,  // The frame has not been pushed yet, or never will be.
    kExit,   // The frame has been popped.
  };
  struct Stretch {
    CodePaths::Range range;
    Part part;
  };

  // Call it only once the interpreter has run: it is complete then.
  void Read(const Layout::Interpreter& layout, const CodeCache& code,
            const unwind::Memory& process);

  bool Contains(uintptr_t pc) const { return start_ <= pc && pc < end_; }
  std::optional<Stretch> FramelessAt(uintptr_t pc) const;
  // On the way into the interpreter, it has the caller's sp.
  unwind::Register sender_sp_register() const { return sender_sp_register_; }

 private:
  // Each architecture has these two in its interpreter_code.cc.
  void AddEntry(const CodeCache& code, CodePaths::Range codelet);
  void AddExits(const CodeCache& code, CodePaths::Range codelet);
  void Add(Stretch stretch);

  uintptr_t start_ = 0;
  uintptr_t end_ = 0;
  std::array<Stretch, 256> stretches_;  // In order of address.
  size_t count_ = 0;
  unwind::Register sender_sp_register_ = kUsualSenderSpRegister;
};

}  // namespace hotwick::hotspot
