#pragma once

// What leads from a .NET assembly to its portable PDB. The files may be any bytes.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "host/os/target_root.h"
#include "host/symbols/bundle.h"
#include "host/symbols/portable_pdb.h"
#include "unwind/memory.h"

namespace hotwick::symbols {

// In these, `file` has the assembly's bytes from address 0 on.

struct PdbReference {
  std::string id;
  std::string file_name;     // Without its folder.
  uint32_t embedded_at = 0;  // In the file.
  uint32_t embedded_size = 0;
};

std::optional<PdbReference> ReadPdbReference(const unwind::Memory& file);

// The 16 bytes that identify the build, or nothing.
std::string ReadMvid(const unwind::Memory& file);

// Takes the inflated size out of `budget`, and gives nothing if that is too small.
std::optional<PortablePdb> ReadEmbeddedPdb(const unwind::Memory& file,
                                           const PdbReference& reference, size_t& budget);

// The PDB of this very build, from inside the assembly or beside it. An empty `mvid` trusts that
// the file at `path` is the one that was loaded. What is read of PDBs comes out of `budget`,
// and one that is too large leaves it at 0.
std::optional<PortablePdb> FindPdb(const os::TargetRoot& root, const std::string& path,
                                   const std::string& mvid, size_t& budget);

Bundle ReadBundle(const os::RegularFile& executable);

// As FindPdb, for an assembly in a single-file program. `path` is where it would lie if unpacked.
std::optional<PortablePdb> FindBundledPdb(const os::RegularFile& executable,
                                          const BundledFile& assembly, const os::TargetRoot& root,
                                          const std::string& path, const std::string& mvid,
                                          size_t& budget);

}  // namespace hotwick::symbols
