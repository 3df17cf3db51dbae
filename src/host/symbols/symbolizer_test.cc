#include "host/symbols/symbolizer.h"

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <link.h>
#include <zlib.h>

#include <random>

#include "arch/host/symbols/instruction_set.h"
#include "host/os/test_support.h"
#include "host/symbols/dwarf_lines.h"
#include "host/symbols/module_files.h"
#include "host/symbols/test_elf.h"
#include "host/symbols/test_pdb.h"

namespace hotwick::symbols {
namespace {

constexpr const char* kId = "\xab\xcd\x01\x02";
constexpr const char* kHexId = "abcd0102";
constexpr uint64_t kStart = 0x1000;
constexpr unsigned char kLocal = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);

std::string Name(const std::shared_ptr<ModuleSymbols>& module, uint64_t address = kStart) {
  return module->NameAt(address).value_or("?");
}

std::string WithFunction(const std::string& name, const std::string& id = kId) {
  return TestElf().BuildId(id).Symbols({{name, kStart, 16}}).Bytes();
}

class SymbolizerTest : public testing::Test {
 protected:
  std::shared_ptr<ModuleSymbols> Load(const std::string& bytes, const std::string& id = "") {
    return symbolizer_.Open(getpid(), folder_.Write("lib.so", bytes), id);
  }

  // `symbol` is looked up in a library that this process has really loaded.
  std::string NameOfLoaded(const char* library, const char* symbol, const std::string& path = "") {
    void* handle = dlopen(library, RTLD_NOW | RTLD_NOLOAD);
    link_map* loaded = nullptr;
    if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, &loaded) != 0) return "not loaded";
    return Name(symbolizer_.Open(getpid(), path.empty() ? loaded->l_name : path, ""),
                reinterpret_cast<uint64_t>(dlsym(handle, symbol)) - loaded->l_addr);
  }

  os::ScratchFolder folder_;
  Symbolizer symbolizer_;
};

TEST_F(SymbolizerTest, NamesRealLibraries) {
  EXPECT_EQ(NameOfLoaded("libc.so.6", "read"), "read");
  EXPECT_EQ(NameOfLoaded("libstdc++.so.6", "_ZNSt6thread4joinEv"), "std::thread::join");
}

TEST_F(SymbolizerTest, NamesTheVdso) {
  // On x86-64 it has a plain alias.
  const bool is_x86 = kInstructionSet == CS_ARCH_X86;
  const char* symbol = is_x86 ? "__vdso_clock_gettime" : "__kernel_clock_gettime";
  EXPECT_EQ(NameOfLoaded("linux-vdso.so.1", symbol, "[vdso]"), is_x86 ? "clock_gettime" : symbol);
  EXPECT_FALSE(OpenVdso(kHexId));
}

TEST_F(SymbolizerTest, AFunctionWithoutASizeReachesToANearNeighbour) {
  const auto module = Load(TestElf()
                               .Symbols({{"copy", 0x1000, 0},
                                         {"loop", 0x1010, 0, STT_NOTYPE},
                                         {"sized", 0x1100, 8},
                                         {"last", 0x1200, 0},
                                         {"far", 0x9000, 8}})
                               .Bytes());
  const std::map<uint64_t, std::string> names = {
      {0x1010, "copy"}, {0x10ff, "copy"}, {0x1108, "?"}, {0x1200, "last"}, {0x1201, "?"}};
  for (const auto& [address, name] : names) EXPECT_EQ(Name(module, address), name) << address;
}

TEST_F(SymbolizerTest, ASymbolCoversOnlyItself) {
  const auto module = Load(TestElf()
                               .Symbols({{"label", 0x30000, 0, STT_NOTYPE},
                                         {"$x", 0x30001, 0, STT_NOTYPE},
                                         {"inner", 0x1010, 0x10},
                                         {"outer", 0x1000, 0x100},
                                         {"loop", 0x1040, 0, STT_NOTYPE},
                                         {"data", 0x2000, 8, STT_OBJECT},
                                         {"imported", 0x2100, 8, STT_FUNC, SHN_UNDEF}})
                               .Exports({{"exported", 0x4000, 8}})
                               .Bytes());
  const std::map<uint64_t, std::string> names = {
      {0xfff, "?"},      {0x1000, "outer"}, {0x101f, "inner"},    {0x1020, "outer"},
      {0x1040, "outer"}, {0x10ff, "outer"}, {0x1100, "?"},        {0x2000, "?"},
      {0x2100, "?"},     {0x30001, "?"},    {0x4007, "exported"}, {0x30000, "label"}};
  for (const auto& [address, name] : names) EXPECT_EQ(Name(module, address), name) << address;
}

TEST_F(SymbolizerTest, PrefersThePublicAlias) {
  std::vector<TestElf::Symbol> aliases = {
      {"__GI___libc_read", kStart, 8, kLocal},
      {"rd", kStart, 8, kLocal},
      {"read@@V2", kStart, 8, ELF64_ST_INFO(STB_WEAK, STT_FUNC)},
      {"read64", kStart, 8},
      {"__rd", kStart, 8}};
  for (size_t turn = 0; turn < aliases.size(); ++turn) {
    std::rotate(aliases.begin(), aliases.begin() + 1, aliases.end());
    EXPECT_EQ(Name(Load(TestElf().Symbols(aliases).Bytes())), "read");
  }
}

TEST_F(SymbolizerTest, GivesNoNamesFromAnotherBuildOrFromNoFile) {
  EXPECT_EQ(Name(Load(WithFunction("f"), kHexId)), "f");
  EXPECT_EQ(Name(Load(WithFunction("f", "else"), kHexId)), "?");
  ASSERT_EQ(mkfifo(folder_.Place("fifo").c_str(), 0600), 0);
  for (const char* name : {"fifo", "absent", "."}) {
    EXPECT_EQ(Name(symbolizer_.Open(getpid(), folder_.Place(name), "")), "?");
  }
}

TEST_F(SymbolizerTest, FindsDebugFilesInsideTheRoot) {
  folder_.Write("lib/a.so",
                TestElf().BuildId(kId).Exports({{"f", kStart, 1}}).DebugLink("a.dbg", 0).Bytes());
  const auto root = os::TargetRoot::At(folder_.path());
  for (const char* place : {"usr/lib/debug/.build-id/ab/cd0102.debug", "usr/lib/debug/lib/a.dbg",
                            "lib/a.dbg", "lib/.debug/a.dbg"}) {
    folder_.Write(place, WithFunction("hidden"));
    const auto files = FindModuleFiles(*root, {getpid(), "/lib/a.so", kHexId});
    ASSERT_EQ(files.size(), 2) << place;
    EXPECT_TRUE(files.front().HasSection(".symtab"));
    folder_.Write(place, WithFunction("hidden", "else"));
    EXPECT_EQ(FindModuleFiles(*root, {getpid(), "/lib/a.so", kHexId}).size(), 1) << place;
  }
}

TEST_F(SymbolizerTest, ChecksTheDebugLinksChecksumWhereThereIsNoBuildId) {
  const std::string debug = TestElf().Symbols({{"hidden", kStart, 1}}).Bytes();
  folder_.Write("lib.dbg", debug);
  const auto sum =
      static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(debug.data()), debug.size()));
  EXPECT_EQ(Name(Load(TestElf().DebugLink("lib.dbg", sum).Bytes())), "hidden");
  EXPECT_EQ(Name(Load(TestElf().DebugLink("lib.dbg", sum + 1).Bytes())), "?");
}

TEST_F(SymbolizerTest, NeverNamesFromTheSuccessorOfAReplacedFile) {
  const std::string path = folder_.Write("lib.so.1.2", WithFunction("old"));
  std::filesystem::create_symlink(path, folder_.Place("lib.so.1"));
  const os::ChildProcess child([&] { os::MapAsCode(path); });
  folder_.Write("lib.so.1.2", WithFunction("new", "else"));
  const std::filesystem::directory_iterator mapped("/proc/self/map_files");
  const bool may_reach_deleted = access(mapped->path().c_str(), F_OK) == 0;
  for (const std::string& name : {path, folder_.Place("lib.so.1")}) {
    for (const char* id : {kHexId, ""}) {
      EXPECT_EQ(Name(symbolizer_.Open(child.pid(), name, id)), may_reach_deleted ? "old" : "?");
    }
  }
}

TEST_F(SymbolizerTest, SharesAFileAndOutlivesItsProcess) {
  const std::string early = folder_.Write("early.so", WithFunction("early"));
  const std::string late = folder_.Write("late.so", WithFunction("late"));
  const os::ChildProcess child;
  const auto module = symbolizer_.Open(child.pid(), early, kHexId);
  EXPECT_EQ(symbolizer_.Open(getpid(), early, kHexId), module);
  child.Signal(SIGKILL);
  std::filesystem::remove(early);
  EXPECT_EQ(Name(module), "early");
  EXPECT_EQ(Name(symbolizer_.Open(child.pid(), late, kHexId)), "late");
}

TEST_F(SymbolizerTest, FindsTheFilesOfAProcessThatEndedAtOnce) {
  const std::string path = folder_.Write("lib.so", WithFunction("f"));
  const os::ChildProcess child;
  symbolizer_.Remember(child.pid(), *os::Credentials::Of(child.pid()));
  child.Signal(SIGKILL);
  EXPECT_EQ(Name(symbolizer_.Open(child.pid(), path, kHexId)), "f");
}

TEST_F(SymbolizerTest, HoldsFewDescriptorsForManyModules) {
  std::vector<std::shared_ptr<ModuleSymbols>> modules(300);
  for (size_t i = 0; i < modules.size(); ++i) {
    const std::string name = fmt::format("f{}", i);
    modules[i] = symbolizer_.Open(getpid(), folder_.Write(name, WithFunction(name)), kHexId);
  }
  EXPECT_LT(std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}), 200);
  for (size_t i = 0; i < modules.size(); ++i) EXPECT_EQ(Name(modules[i]), fmt::format("f{}", i));
}

TEST_F(SymbolizerTest, SurvivesAFileThatShrinks) {
  const auto unread = Load(WithFunction("f"), kHexId);
  std::filesystem::resize_file(folder_.Place("lib.so"), 0);
  EXPECT_EQ(Name(unread), "?");
  const auto read = Load(WithFunction("f"), kHexId);
  EXPECT_EQ(Name(read), "f");
  std::filesystem::resize_file(folder_.Place("lib.so"), 0);
  EXPECT_EQ(Name(read), "f");
}

TEST_F(SymbolizerTest, SurvivesCutAndDamagedFiles) {
  const std::string whole = WithFunction("_ZN4Task3runEv");
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_EQ(Name(Load(whole.substr(0, size), kHexId)), "?") << size;
  }
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  int still_named = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string damaged = whole;
    for (int i = 0; i < 4; ++i) damaged[random() % damaged.size()] = static_cast<char>(random());
    still_named += Name(Load(damaged, kHexId)) == "Task::run" ? 1 : 0;
  }
  // The damage both reached the parser, and often let it run to the end.
  EXPECT_GT(still_named, 100);
  EXPECT_LT(still_named, 1900);
}

TEST_F(SymbolizerTest, AllTablesShareOneBudget) {
  Symbolizer small(1500);
  const auto open = [&](const std::string& name) {
    return small.Open(
        getpid(),
        folder_.Write(
            name, TestElf().Symbols({{name, kStart, 1}, {std::string(900, 'x'), 1, 1}}).Bytes()),
        "");
  };
  auto first = open("first");
  EXPECT_EQ(Name(first), "first");
  EXPECT_FALSE(first->was_too_large());
  const auto second = open("second");
  EXPECT_EQ(Name(second), "?");
  EXPECT_TRUE(second->was_too_large());
  first.reset();
  EXPECT_EQ(Name(open("third")), "third");
}

// One unit, whose folder is the first string of a shared file, and whose code is all a.c:1.
TestElf WithLines(const std::string& shared_path) {
  using test_pdb::Pack;
  using namespace std::string_literals;
  const auto sized = [](const std::string& bytes) { return Pack(4, {bytes.size()}) + bytes; };
  const std::string abbreviations =
      Pack(1, {1, 0x11, 0, 0x1b, 0xa1, 0x3e, 0x10, 0x17, 0x11, 1, 0x12, 1, 0, 0, 0});
  const std::string unit =
      Pack(1, {4, 0, 0, 0, 0, 0, 8, 1}) + Pack(4, {0, 0}) + Pack(8, {kStart, kStart + 16});
  const std::string header =
      Pack(1, {1, 1, 1, 0, 1, 10, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0}) + "a.c\0\0\0\0\0"s;
  const std::string program = Pack(1, {0, 9, 2}) + Pack(8, {kStart}) + Pack(1, {1, 2, 16, 0, 1, 1});
  return TestElf()
      .Section(".debug_abbrev", SHT_PROGBITS, abbreviations)
      .Section(".debug_info", SHT_PROGBITS, sized(unit))
      .Section(".debug_line", SHT_PROGBITS, sized(Pack(2, {4}) + sized(header) + program))
      .Section(".gnu_debugaltlink", SHT_PROGBITS, shared_path + '\0' + kId);
}

std::string SourceIn(const std::string& path) {
  const auto file = os::ElfFile::From(std::move(*os::TargetRoot::At("/")->OpenFile(path)));
  return file ? DwarfLines(*file).LineAt(kStart).value_or(SourceLine{"?"}).file : "no ELF";
}

TEST_F(SymbolizerTest, SharedDwarfComesOnlyFromARegularFileOfItsBuild) {
  const std::string path = folder_.Write("lib.so", WithLines("shared").Bytes());
  ASSERT_EQ(mkfifo(folder_.Place("shared").c_str(), 0600), 0);
  EXPECT_EQ(SourceIn(path), "a.c");
  for (const std::string id : {kId, "else"}) {
    folder_.Write("shared", TestElf()
                                .BuildId(id)
                                .Section(".debug_line", SHT_PROGBITS, "x")
                                .Section(".debug_str", SHT_PROGBITS, std::string("/src\0", 5))
                                .Bytes());
    EXPECT_EQ(SourceIn(path), id == kId ? "/src/a.c" : "a.c");
  }
}

TEST_F(SymbolizerTest, DwarfThatWouldInflateBeyondReasonIsNotRead) {
  const std::string header = test_pdb::Pack(8, {ELFCOMPRESS_ZLIB, uint64_t{5} << 30, 1});
  const std::string bytes =
      WithLines("").Section(".debug_loc", SHT_PROGBITS, header, SHF_COMPRESSED).Bytes();
  EXPECT_EQ(SourceIn(folder_.Write("lib.so", bytes)), "?");
}

}  // namespace
}  // namespace hotwick::symbols
