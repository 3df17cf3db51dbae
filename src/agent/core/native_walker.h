#pragma once

#include <optional>

#include "agent/core/modules.h"
#include "agent/core/names.h"
#include "agent/core/process_memory.h"
#include "agent/core/runtime.h"
#include "base/flat_map.h"
#include "unwind/lost_frame_pointer.h"
#include "unwind/rule.h"

namespace hotwick::agent {

// Steps out of the code in ELF files, by their .eh_frame.
class NativeWalker {
 public:
  NativeWalker(Names& names, const unwind::Memory& memory) : names_(names), tables_(memory) {}

  // Stacks leave out this one function of ours, which the program's threads sleep in.
  static void Hide(uintptr_t function);

  // Learns which files are loaded now.
  void Refresh();
  // Does so if a file may have come between the last time and a sample.
  void RefreshFor(uint64_t sample_time_ns) {
    if (sample_time_ns >= refreshed_ns_) Refresh();
  }
  Step StepOut(Walk& walk);
  // An emulator's is in no ELF file. False if `walk` is not there.
  bool StepOutOfBareTrampoline(Walk& walk);
  bool IsSignalTrampoline(unwind::ProgramCounter pc);

 private:
  struct Site {
    wire::FrameId frame;
    std::optional<unwind::Rule> rule;
    bool hidden;
  };

  // What it takes to find a frame pointer that is not known.
  struct Framing {
    uintptr_t function;
    unwind::FpDistance distance;
  };

  Site SiteAt(Modules::Module& module, unwind::ProgramCounter pc);
  void RecoverFp(const Modules::Module& module, Walk& walk);
  void RecoverLink(const Modules::Module& module, const unwind::Rule& rule, Walk& walk);

  Names& names_;
  Modules modules_;
  uint64_t refreshed_ns_ = 0;
  uint32_t renewals_ = 0;
  CachedMemory tables_;
  base::FlatMap<Site> sites_{24'000};      // By instruction; emptied when full.
  base::FlatMap<Framing> framings_{4096};  // Likewise.
};

}  // namespace hotwick::agent
