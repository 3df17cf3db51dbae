#pragma once

#include <link.h>

#include <array>
#include <climits>
#include <cstdint>
#include <span>
#include <string_view>

#include "agent/core/names.h"
#include "base/array.h"

namespace hotwick::agent {

// The ELF files that are loaded, as of the last Refresh.
class Modules {
 public:
  static constexpr size_t kMaxBuildIdBytes = 64;
  using PathBuffer = std::array<char, PATH_MAX>;

  struct Module {
    uintptr_t start;  // Of all its segments.
    uintptr_t end;
    uintptr_t code_start;
    uintptr_t code_end;
    uintptr_t bias;            // Address in memory less ELF virtual address.
    uintptr_t eh_frame_table;  // 0 when it has none.
    uint32_t text_start;       // In `text_`: the build id, the path, and a NUL.
    uint32_t build_id_size;
    wire::ModuleId id;
    bool is_musl;
  };

  // True when a file has been unloaded since the last call, so its addresses may mean other code.
  bool Refresh();

  // A frame is nearly always in the same file as its callee, or between the same two.
  Module* Find(uintptr_t address) {
    if (address < last_found_.start || address >= last_found_.end)
      last_found_ = StretchAround(address);
    return last_found_.module;
  }
  wire::ModuleId IdOf(Module& module, Names& names) const;

  std::span<const Module> all() const { return modules_.view(); }
  std::string_view BuildIdOf(const Module& module) const {
    return {&text_[module.text_start], module.build_id_size};
  }
  std::string_view RealPathOf(const Module& module, PathBuffer& buffer) const;

 private:
  struct LoaderCounts {
    uint64_t loads = 0;
    uint64_t unloads = 0;
  };

  // One file's code, or the addresses between two files'.
  struct Stretch {
    uintptr_t start = 0;
    uintptr_t end = 0;
    Module* module = nullptr;
  };

  Stretch StretchAround(uintptr_t address);
  void Add(const dl_phdr_info& file);

  base::Array<Module> modules_{wire::kMaxModules};  // By address.
  base::Array<char> text_{size_t{16} << 20};
  LoaderCounts counts_;
  Stretch last_found_;
};

}  // namespace hotwick::agent
