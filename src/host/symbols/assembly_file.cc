#include "host/symbols/assembly_file.h"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "unwind/pe_file.h"

namespace hotwick::symbols {
namespace {

using unwind::PeFile;

constexpr size_t kMaxPdbBytes = size_t{64} << 20;
constexpr size_t kGuidBytes = 16;

struct DebugEntry {
  static constexpr uint32_t kCodeView = 2;
  static constexpr uint32_t kEmbeddedPdb = 17;
  static constexpr uint16_t kPortable = 0x504d;

  uint32_t flags;
  std::array<char, 4> stamp;
  uint16_t major_version;
  uint16_t minor_version;
  uint32_t type;
  uint32_t size;
  uint32_t address;
  uint32_t file_offset;
};

// Keeps the last page, as headers are read in many small pieces.
class FileMemory final : public unwind::Memory {
 public:
  // Address 0 is at `origin` in the file.
  explicit FileMemory(const os::RegularFile& file, uint64_t origin = 0)
      : fd_(file.fd.get()), origin_(origin) {}

  bool Read(uintptr_t address, void* out, size_t size) const override {
    if (size > page_.size()) return ReadAt(address, out, size) == size;
    if (!Holds(address, size)) {
      start_ = address;
      size_ = ReadAt(address, page_.data(), page_.size());
      if (!Holds(address, size)) return false;
    }
    std::memcpy(out, page_.data() + (address - start_), size);
    return true;
  }

 private:
  bool Holds(uintptr_t address, size_t size) const {
    return address - start_ <= size_ && size <= size_ - (address - start_);
  }
  size_t ReadAt(uintptr_t address, void* out, size_t size) const {
    return std::max<ssize_t>(pread(fd_, out, size, static_cast<off_t>(origin_ + address)), 0);
  }

  int fd_;
  uint64_t origin_;
  mutable std::array<char, 4096> page_;
  mutable uintptr_t start_ = 0;
  mutable size_t size_ = 0;
};

// Empty unless all can be read.
std::string ReadBytes(const unwind::Memory& memory, uintptr_t address, size_t size) {
  std::string bytes(size, '\0');
  if (!memory.Read(address, bytes.data(), size)) bytes.clear();
  return bytes;
}

bool Spend(size_t size, size_t& budget) {
  if (size > std::min(budget, kMaxPdbBytes)) {
    budget = 0;
    return false;
  }
  budget -= size;
  return true;
}

// "RSDS", a GUID, an age, and the path that the compiler wrote the PDB to.
void ReadCodeView(const unwind::Memory& file, const DebugEntry& entry, PdbReference& reference) {
  constexpr size_t kPathField = 24;
  constexpr size_t kMaxBytes = kPathField + 4096;
  const std::string data =
      ReadBytes(file, entry.file_offset, std::min<size_t>(entry.size, kMaxBytes));
  if (data.size() <= kPathField || !data.starts_with("RSDS")) return;
  reference.id = data.substr(4, kGuidBytes).append(entry.stamp.data(), entry.stamp.size());
  const std::string path = data.substr(kPathField, data.find('\0', kPathField) - kPathField);
  reference.file_name = path.substr(path.find_last_of("/\\") + 1);
}

std::optional<PortablePdb> IfReferredTo(std::string bytes, const PdbReference& reference) {
  auto pdb = PortablePdb::From(std::move(bytes));
  if (pdb && pdb->id() != reference.id) return std::nullopt;
  return pdb;
}

std::optional<PortablePdb> ReadPdbFile(const os::TargetRoot& root, const std::string& path,
                                       const PdbReference& reference, size_t& budget) {
  const auto file = root.OpenFile(path);
  if (!file) return std::nullopt;
  const FileMemory memory(*file);
  // A stale PDB, or one in the Windows format, is not worth reading whole.
  const auto id = FindMetadataStream(memory, 0, "#Pdb");
  if (!id || ReadBytes(memory, id->start, PortablePdb::kIdBytes) != reference.id ||
      !Spend(file->status.st_size, budget)) {
    return std::nullopt;
  }
  return IfReferredTo(ReadBytes(memory, 0, file->status.st_size), reference);
}

// Empty unless it has that very size.
std::string Inflate(std::string packed, size_t size) {
  std::string bytes(size, '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size()),
                  .next_out = reinterpret_cast<Bytef*>(bytes.data()),
                  .avail_out = static_cast<uInt>(bytes.size())};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) return {};
  const bool whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
  inflateEnd(&stream);
  if (!whole) bytes.clear();
  return bytes;
}

std::optional<PortablePdb> FindPdbOf(const unwind::Memory& file, const os::TargetRoot& root,
                                     const std::string& path, const std::string& mvid,
                                     size_t& budget) {
  const auto reference = ReadPdbReference(file);
  if (!reference) return std::nullopt;
  const std::string named = path.substr(0, path.rfind('/') + 1) + reference->file_name;
  const std::string namesake = path.substr(0, path.rfind('.')) + ".pdb";
  auto pdb = ReadEmbeddedPdb(file, *reference, budget);
  if (!pdb) pdb = ReadPdbFile(root, named, *reference, budget);
  if (!pdb && namesake != named) pdb = ReadPdbFile(root, namesake, *reference, budget);
  if (pdb && !mvid.empty() && ReadMvid(file) != mvid) return std::nullopt;
  return pdb;
}

}  // namespace

std::optional<PdbReference> ReadPdbReference(const unwind::Memory& file) {
  constexpr size_t kDebugDirectory = 6;
  constexpr size_t kMaxEntries = 16;
  const auto headers = PeFile::At(file, 0);
  if (!headers) return std::nullopt;
  const PeFile::Directory directory = headers->DirectoryAt(kDebugDirectory);
  const uintptr_t entries = headers->FileOffsetOf(directory.address);
  PdbReference reference;
  for (size_t i = 0; i < std::min(directory.size / sizeof(DebugEntry), kMaxEntries); ++i) {
    const auto entry = file.Load<DebugEntry>(entries + i * sizeof(DebugEntry));
    if (!entry) break;
    // A ReadyToRun image has a second CodeView entry, for its native code.
    if (entry->type == DebugEntry::kCodeView && entry->minor_version == DebugEntry::kPortable) {
      ReadCodeView(file, *entry, reference);
    } else if (entry->type == DebugEntry::kEmbeddedPdb) {
      reference.embedded_at = entry->file_offset;
      reference.embedded_size = entry->size;
    }
  }
  if (reference.id.empty()) return std::nullopt;
  return reference;
}

std::string ReadMvid(const unwind::Memory& file) {
  constexpr size_t kMetadataField = 8;
  const auto headers = PeFile::At(file, 0);
  if (!headers) return {};
  const uintptr_t cli = headers->FileOffsetOf(headers->DirectoryAt(PeFile::kCliHeader).address);
  const uintptr_t metadata = headers->FileOffsetOf(ReadIndex(file, cli + kMetadataField, 4));
  const auto guids = FindMetadataStream(file, metadata, "#GUID");
  const auto tables = TableDirectory::Read(file, metadata);
  if (!guids || !tables) return {};
  // The first table is Module, whose row starts with a generation, a name and the MVID.
  const uint32_t index =
      ReadIndex(file, tables->first_row + 2 + tables->string_bytes, tables->guid_bytes);
  if (index - 1 >= guids->size / kGuidBytes) return {};
  return ReadBytes(file, guids->start + (index - 1) * kGuidBytes, kGuidBytes);
}

// "MPDB", the PDB's size, and then the PDB, deflated.
std::optional<PortablePdb> ReadEmbeddedPdb(const unwind::Memory& file,
                                           const PdbReference& reference, size_t& budget) {
  constexpr size_t kHeaderBytes = 8;
  const uintptr_t start = reference.embedded_at;
  if (reference.embedded_size <= kHeaderBytes || ReadBytes(file, start, 4) != "MPDB") {
    return std::nullopt;
  }
  const size_t packed_size = reference.embedded_size - kHeaderBytes;
  const size_t size = ReadIndex(file, start + 4, 4);
  if (!Spend(std::max(size, packed_size), budget)) return std::nullopt;
  return IfReferredTo(Inflate(ReadBytes(file, start + kHeaderBytes, packed_size), size), reference);
}

std::optional<PortablePdb> FindPdb(const os::TargetRoot& root, const std::string& path,
                                   const std::string& mvid, size_t& budget) {
  const auto assembly = root.OpenFile(path);
  return assembly ? FindPdbOf(FileMemory(*assembly), root, path, mvid, budget) : std::nullopt;
}

Bundle ReadBundle(const os::RegularFile& executable) {
  return ReadBundle(FileMemory(executable), executable.status.st_size);
}

std::optional<PortablePdb> FindBundledPdb(const os::RegularFile& executable,
                                          const BundledFile& assembly, const os::TargetRoot& root,
                                          const std::string& path, const std::string& mvid,
                                          size_t& budget) {
  const FileMemory stored(executable, assembly.offset);
  if (assembly.deflated_size == 0) return FindPdbOf(stored, root, path, mvid, budget);
  if (!Spend(std::max(assembly.size, assembly.deflated_size), budget)) return std::nullopt;
  const std::string bytes = Inflate(ReadBytes(stored, 0, assembly.deflated_size), assembly.size);
  return FindPdbOf(unwind::MemoryCopy(0, std::as_bytes(std::span(bytes))), root, path, mvid,
                   budget);
}

}  // namespace hotwick::symbols
