#pragma once

// For tests: a small portable PDB, and an assembly that refers to it.

#include <zlib.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

namespace hotwick::symbols::test_pdb {

inline constexpr uint32_t kFirstMethod = 0x06000001;

// Each number takes `width` bytes.
inline std::string Pack(size_t width, std::initializer_list<uint64_t> numbers) {
  std::string bytes;
  for (const uint64_t number : numbers) bytes.append(reinterpret_cast<const char*>(&number), width);
  return bytes;
}

inline std::string Metadata(const std::vector<std::pair<std::string, std::string>>& streams) {
  constexpr size_t kHeaderBytes = 128;
  std::string header = "BSJB" + Pack(4, {0x10001, 0, 4, 0}) + Pack(2, {0, streams.size()});
  std::string body;
  for (const auto& [name, content] : streams) {
    header += Pack(4, {kHeaderBytes + body.size(), content.size()}) + name;
    header.append(4 - name.size() % 4, '\0');
    body += content;
  }
  header.resize(kHeaderBytes);
  return header + body;
}

// The first method is in /src/A.cs, with line 300 from offset 2, hidden code from 5, and line 298
// from 9. The second has line 7 of /src/B.cs, and from offset 4 line 8 of /src/A.cs. The third
// has no lines.
//
// The first has the local "outer", and from offset 9 "inner". The second is the third's state
// machine, whose second hoisted local is in scope from offset 4.
inline std::string Pdb(char id = 'i') {
  std::string heap(1, '\0');
  const auto blob = [&](const std::string& content) {
    heap += Pack(1, {content.size()}) + content;
    return heap.size() - content.size() - 1;
  };
  const size_t folder = blob("src");
  const size_t a = blob(Pack(1, {'/', 0, folder, blob("A.cs")}));
  const size_t b = blob(Pack(1, {'/', 0, folder, blob("B.cs")}));
  const size_t first = blob(Pack(1, {0, 2, 0, 1, 0x81, 0x2c, 1, 3, 0, 0, 4, 1, 0, 0x7d, 0}));
  const size_t second = blob(Pack(1, {0, 2, 0, 0, 1, 7, 1, 0, 1, 4, 0, 1, 2, 0}));
  const size_t hoisted = blob(Pack(4, {0, 0, 4, 10}));
  const std::string scopes = Pack(2, {1, 0, 1, 1, 0, 0, 20, 0, 1, 0, 2, 1, 9, 0, 11, 0}) +
                             Pack(2, {0, 3, 1, 0, 4, 7}) + Pack(2, {2, 3, 2 << 5, 1, hoisted});
  const std::string tables = Pack(8, {0, uint64_t{0b1100'1111} << 0x30, 0}) +
                             Pack(4, {2, 3, 2, 2, 1, 1}) +
                             Pack(2, {a, 0, 0, 0, b, 0, 0, 0, 1, first, 0, second, 0, 0}) + scopes;
  return Metadata({{"#Pdb", std::string(20, id) + std::string(12, '\0')},
                   {"#~", tables},
                   {"#Strings", std::string("\0outer\0inner\0", 13)},
                   {"#GUID", Pack(8, {0x4874'f8c7'6da9'a61e, 0x71df'3056'bc68'62be})},
                   {"#Blob", heap}});
}

inline std::string Embed(const std::string& pdb) {
  std::string packed(compressBound(pdb.size()), '\0');
  uLongf size = packed.size();
  compress(reinterpret_cast<Bytef*>(packed.data()), &size,
           reinterpret_cast<const Bytef*>(pdb.data()), pdb.size());
  // Without zlib's header and checksum.
  return "MPDB" + Pack(4, {pdb.size()}) + packed.substr(2, size - 6);
}

// Its MVID is sixteen times 'm', and its PDB's id is that of Pdb().
inline std::string Assembly(const std::string& pdb_path, const std::string& embedded = {}) {
  constexpr size_t kShift = 0x1000;  // From a file offset to an address.
  const std::string code_view = "RSDS" + std::string(16, 'i') + Pack(4, {1}) + pdb_path + '\0';
  const std::string module = Pack(8, {0, 1, 0}) + Pack(4, {1}) + Pack(2, {0, 0, 1, 0, 0});
  std::string file(0x500, '\0');
  const auto put = [&](size_t at, const std::string& bytes) {
    file.replace(at, bytes.size(), bytes);
  };
  put(0, "MZ");
  put(0x3c, Pack(4, {0x40, 0x4550}) + Pack(2, {0, 1}));
  put(0x54, Pack(2, {224, 0, 0x10b}));
  put(0xb8 + 6 * 8, Pack(4, {kShift + 0x200, 56}));
  put(0xb8 + 14 * 8, Pack(4, {kShift + 0x280, 72}));
  put(0x140, Pack(4, {0x300, kShift + 0x200, 0x300, 0x200}));
  put(0x204, "iiii" + Pack(4, {0x504d0100, 2, code_view.size(), 0, 0x400}));
  put(0x228, Pack(4, {17, embedded.size(), 0, file.size()}));
  put(0x288, Pack(4, {kShift + 0x300}));
  put(0x300, Metadata({{"#~", module}, {"#GUID", std::string(16, 'm')}}));
  put(0x400, code_view);
  return file + embedded;
}

// A single-file program that has the assembly as "A.dll", and deflated as "B.dll".
inline std::string SingleFile(const std::string& assembly) {
  constexpr size_t kHostBytes = 44;
  const std::string deflated = Embed(assembly).substr(8);
  const size_t second = kHostBytes + assembly.size();
  return "host" +
         Pack(8, {second + deflated.size(), 0x3820'616a'b902'128b, 0x32a0'd714'0293'7b72,
                  0x1833'aeef'e6b9'f513, 0xae6a'b324'ce2d'3bee}) +
         assembly + deflated + Pack(4, {6, 0, 2}) + "\2id" + std::string(40, '\0') +
         Pack(8, {kHostBytes, assembly.size(), 0}) + "\1\5A.dll" +
         Pack(8, {second, assembly.size(), deflated.size()}) + "\1\5B.dll";
}

}  // namespace hotwick::symbols::test_pdb
