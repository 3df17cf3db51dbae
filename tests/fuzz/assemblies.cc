// The readers of .NET's files.

#include "agent/coreclr/debug_info.h"
#include "agent/coreclr/il_calls.h"
#include "agent/coreclr/metadata_tables.h"
#include "agent/coreclr/ready_to_run.h"
#include "host/symbols/assembly_file.h"
#include "host/symbols/test_pdb.h"
#include "targets.h"
#include "unwind/function_table.h"

namespace hotwick::fuzz {
namespace {

namespace coreclr = agent::coreclr;
namespace test_pdb = symbols::test_pdb;

constexpr uint32_t kFirstType = 0x02000001;
constexpr coreclr::Token kFirstField = 0x0400'0001;
constexpr uint32_t kRowsTried = 4;
constexpr size_t kBodyBytes = 32;  // The end of the metadata is also a method's IL.

void ReadNames(const coreclr::MetadataTables& tables, coreclr::Token token) {
  if (!tables.Has(token)) return;
  coreclr::Name name;
  const auto owner = token >= test_pdb::kFirstMethod ? tables.AppendMethodName(token, name)
                                                     : tables.EnclosingType(token);
  if (owner && tables.Has(*owner)) tables.AppendTypeName(*owner, name);
  if (const size_t count = tables.CountTypeParameters(token); count != 0) {
    tables.AppendTypeParameter(token, count - 1, name);
  }
  Check(name.size() <= wire::kMaxNameBytes);
}

void ReadField(const coreclr::MetadataTables& tables, coreclr::Token field) {
  if (!tables.Has(field)) return;
  coreclr::Name name;
  tables.AppendFieldName(field, name);
  uintptr_t signature = tables.FieldType(field);
  tables.TakeNumber(signature);
  tables.AppendNestedName(tables.TakeType(signature), name);
}

void RunMetadata(Bytes input) {
  const unwind::MemoryCopy memory(0, input);
  const auto tables = coreclr::MetadataTables::At(memory, 0);
  if (!tables) return;
  tables->ReadMvid();
  const uintptr_t body = input.size() - kBodyBytes;
  coreclr::BodyMayCall(memory, body, *tables, coreclr::CallNameOf("Absent"));
  for (uint32_t row = 0; row < kRowsTried; ++row) {
    ReadNames(*tables, kFirstType + row);
    ReadField(*tables, kFirstField + row);
    ReadNames(*tables, test_pdb::kFirstMethod + row);
  }
}

// Two types, one nested in the other and generic, and a method that calls itself.
std::string SeedMetadata() {
  using test_pdb::Pack;
  constexpr uint64_t kTables = 1 << 0x02 | 1 << 0x06 | uint64_t{3} << 0x29;
  const std::string rows = Pack(2, {0, 0, 1, 3, 0, 1, 1, 0, 0, 3, 0, 0, 1, 1}) +
                           Pack(2, {0, 0, 0, 0, 1, 0, 1}) + Pack(2, {2, 1}) + Pack(2, {0, 0, 4, 1});
  return test_pdb::Metadata({{"#~", Pack(8, {0, kTables, 0}) + Pack(4, {2, 1, 1, 1}) + rows},
                             {"#Strings", Pack(1, {0, 'A', 0, 'B', 0})}}) +
         Pack(1, {5 << 2 | 2, 0x28}) + Pack(4, {test_pdb::kFirstMethod}) +
         std::string(kBodyBytes - 6, '\0');
}

void RunIlMap(Bytes input) {
  static coreclr::DebugInfoReader nibbles(8);
  static coreclr::DebugInfoReader packed(10);
  const auto [format, offset] = Take<std::array<uint8_t, 2>>(input);
  coreclr::DebugInfoReader& reader = format % 2 == 0 ? nibbles : packed;
  const unwind::MemoryCopy memory(0, input);
  coreclr::Origin origin = reader.InCompiled(memory, 0, 1, offset);
  reader.KeepOnlyCallers(origin, [](coreclr::FunctionId function) { return function % 2 != 0; });
  Check(origin.inlined_count <= origin.inlined.size());
  const auto precompiled = coreclr::FindDebugInfo(memory, 0, offset);
  reader.InPrecompiled(memory, precompiled.value_or(0), offset);
}

// Function 1 has two statements, and function 2 is inlined into the first.
std::string SeedIlMap() {
  using test_pdb::Pack;
  const std::string tree =
      Pack(1, {0x12, 0x1, 0x0, 0x0, 0x0, 0x0, 0x0,  0x0,  0x0,  0x22, 0x20, 0x0,
               0x0,  0x0, 0x0, 0x0, 0x0, 0x0, 0xa0, 0x30, 0x40, 0x92, 0x2});
  const std::string statements = Pack(1, {0x2, 0x9, 0x92, 0x92, 0x25});
  return Pack(1, {0, 5, 2}) + Pack(4, {tree.size()}) + tree + Pack(1, {statements.size()}) +
         statements;
}

void ReadLines(const std::optional<symbols::PortablePdb>& pdb) {
  if (!pdb) return;
  Check(pdb->id().size() == symbols::PortablePdb::kIdBytes);
  for (uint32_t row = 0; row < kRowsTried; ++row) {
    for (const uint32_t offset : {0, 5, 1 << 28}) {
      const auto source = pdb->LineAt(test_pdb::kFirstMethod + row, offset);
      Check(!source || source->line != 0);
      pdb->LocalsAt(test_pdb::kFirstMethod + row, offset);
      pdb->HoistedAt(test_pdb::kFirstMethod + row, offset);
    }
    size_t budget = 1024;
    Check(std::ranges::is_sorted(pdb->StatementsOf(test_pdb::kFirstMethod + row, budget), {},
                                 &symbols::PortablePdb::Statement::offset));
    pdb->KickoffOf(test_pdb::kFirstMethod + row);
    pdb->DocumentName(row + 1);
  }
}

void RunPdb(Bytes input) {
  ReadLines(
      symbols::PortablePdb::From({reinterpret_cast<const char*>(input.data()), input.size()}));
}

void RunAssembly(Bytes input) {
  const unwind::MemoryCopy file(0, input);
  size_t budget = size_t{64} << 10;
  if (const auto reference = symbols::ReadPdbReference(file)) {
    Check(reference->file_name.find('/') == std::string::npos);
    ReadLines(symbols::ReadEmbeddedPdb(file, *reference, budget));
  }
  symbols::ReadMvid(file);
  unwind::ReadPeImage(file, 0);
  coreclr::FindDebugTable(file, 0);
  for (const bool flat : {false, true}) coreclr::FindMetadata(file, 0, flat);
}

std::string SeedPdb() { return test_pdb::Pdb(); }
std::string SeedAssembly() { return test_pdb::Assembly("/obj/A.pdb", test_pdb::Embed(SeedPdb())); }

void RunBundle(Bytes input) { symbols::ReadBundle(unwind::MemoryCopy(0, input), input.size()); }
std::string SeedBundle() { return test_pdb::SingleFile("assembly"); }

}  // namespace

const Target kMetadata{"metadata", RunMetadata, SeedMetadata};
const Target kIlMap{"il_map", RunIlMap, SeedIlMap};
const Target kPdb{"pdb", RunPdb, SeedPdb};
const Target kAssembly{"assembly", RunAssembly, SeedAssembly};
const Target kBundle{"bundle", RunBundle, SeedBundle};

}  // namespace hotwick::fuzz
