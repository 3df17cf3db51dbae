#pragma once

#include <elf.h>

#include <string>
#include <vector>

namespace hotwick::symbols {

// Builds a small ELF file for a test.
class TestElf {
 public:
  struct Symbol {
    std::string name;
    uint64_t start = 0;
    uint64_t size = 0;
    unsigned char info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
    uint16_t section = 1;
  };

  // `id` is four raw bytes.
  TestElf& BuildId(const std::string& id) {
    const Elf64_Nhdr note{.n_namesz = 4, .n_descsz = 4, .n_type = NT_GNU_BUILD_ID};
    return Section(".note.gnu.build-id", SHT_NOTE, BytesOf(note) + std::string("GNU\0", 4) + id);
  }

  TestElf& DebugLink(std::string name, uint32_t checksum) {
    name.resize((name.size() / 4 + 1) * 4);
    return Section(".gnu_debuglink", SHT_PROGBITS, name + BytesOf(checksum));
  }

  TestElf& Symbols(const std::vector<Symbol>& symbols) {
    return Table(symbols, ".symtab", SHT_SYMTAB, ".strtab");
  }

  TestElf& Exports(const std::vector<Symbol>& symbols) {
    return Table(symbols, ".dynsym", SHT_DYNSYM, ".dynstr");
  }

  TestElf& Section(const std::string& name, uint32_t type, const std::string& content,
                   uint64_t flags = 0) {
    headers_.push_back({.sh_name = AddString(section_names_, name),
                        .sh_type = type,
                        .sh_flags = flags,
                        .sh_offset = sizeof(Elf64_Ehdr) + body_.size(),
                        .sh_size = content.size()});
    body_.append(content).append((8 - content.size() % 8) % 8, '\0');
    return *this;
  }

  std::string Bytes() const {
    TestElf all = *this;
    all.Section(".shstrtab", SHT_STRTAB, section_names_ + ".shstrtab" + '\0');
    const auto count = static_cast<uint16_t>(all.headers_.size());
    const Elf64_Ehdr header{
        .e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_version = EV_CURRENT,
        .e_shoff = sizeof(Elf64_Ehdr) + all.body_.size(),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = count,
        .e_shstrndx = static_cast<uint16_t>(count - 1)};
    std::string bytes = BytesOf(header) + all.body_;
    for (const Elf64_Shdr& section : all.headers_) bytes += BytesOf(section);
    return bytes;
  }

 private:
  template <typename T>
  static std::string BytesOf(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof(value)};
  }

  static uint32_t AddString(std::string& table, const std::string& text) {
    const auto offset = static_cast<uint32_t>(table.size());
    table.append(text).push_back('\0');
    return offset;
  }

  TestElf& Table(const std::vector<Symbol>& symbols, const std::string& name, uint32_t type,
                 const std::string& strings_name) {
    std::string strings(1, '\0');
    std::string table = BytesOf(Elf64_Sym{});
    for (const Symbol& symbol : symbols) {
      table += BytesOf(Elf64_Sym{.st_name = AddString(strings, symbol.name),
                                 .st_info = symbol.info,
                                 .st_shndx = symbol.section,
                                 .st_value = symbol.start,
                                 .st_size = symbol.size});
    }
    return Section(name, type, table).Section(strings_name, SHT_STRTAB, strings);
  }

  std::string body_;
  std::string section_names_ = std::string(1, '\0');
  std::vector<Elf64_Shdr> headers_ = {Elf64_Shdr{}};
};

}  // namespace hotwick::symbols
