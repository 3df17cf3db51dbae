#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "host/os/acting_as.h"
#include "host/symbols/portable_pdb.h"

namespace hotwick::symbols {

// The function names of one ELF file that a target has loaded.
class ModuleSymbols {
 public:
  virtual ~ModuleSymbols() = default;

  // The demangled name, without parameters, of the function that covers an ELF virtual address.
  virtual std::optional<std::string> NameAt(uint64_t address) = 0;
  // After a look-up: whether a table was left unread, for want of room.
  virtual bool was_too_large() const = 0;
};

// Opens targets' files, and shares their symbols between processes. Threads may share it and its
// modules, each for its own processes; one whose file system hangs then holds up no other.
class Symbolizer {
 public:
  // `table_bytes` is the memory for the symbols of all modules that are in use.
  explicit Symbolizer(size_t table_bytes = size_t{1} << 30);
  ~Symbolizer();

  // Keeps a living process's root, so that its files can be found if it ends before the first is
  // asked for. They are opened with the rights of `reader`.
  void Remember(pid_t pid, os::Credentials reader);
  // Lets go of that root, which keeps a container's mounts.
  void Forget(pid_t pid);

  // `path` is the file as process `pid` names it, or "[vdso]"; `build_id` is lower-case hex, or
  // empty. A file that is missing, damaged or of another build gives a module with no names.
  // The file is opened now and parsed at the first look-up, so that it may outlive the process.
  std::shared_ptr<ModuleSymbols> Open(pid_t pid, const std::string& path,
                                      const std::string& build_id);

  // Reads the kernel's symbols at the first call.
  std::optional<std::string_view> KernelNameAt(uint64_t address);

  // The PDB of an assembly that process `pid` has loaded. See FindPdb. A `path` that is not
  // absolute is looked for in the process's executable, which may be a single-file program.
  std::optional<PortablePdb> OpenPdb(pid_t pid, const std::string& path, const std::string& mvid,
                                     size_t& budget);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hotwick::symbols
