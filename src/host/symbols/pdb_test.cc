#include <gtest/gtest.h>

#include <random>

#include "host/os/test_support.h"
#include "host/symbols/assembly_file.h"
#include "host/symbols/test_pdb.h"

namespace hotwick::symbols {
namespace {

using test_pdb::Assembly;
using test_pdb::Embed;
using test_pdb::kFirstMethod;
using test_pdb::Pdb;

std::string PlaceAt(const PortablePdb& pdb, uint32_t method, uint32_t offset) {
  const auto source = pdb.LineAt(method, offset);
  return source ? fmt::format("{}:{}", source->file, source->line) : "none";
}

TEST(PortablePdb, GivesTheLastVisibleStatement) {
  const auto pdb = PortablePdb::From(Pdb());
  ASSERT_TRUE(pdb);
  EXPECT_EQ(PlaceAt(*pdb, kFirstMethod, 1), "none");
  EXPECT_EQ(PlaceAt(*pdb, kFirstMethod, 2), "/src/A.cs:300");
  EXPECT_EQ(PlaceAt(*pdb, kFirstMethod, 8), "/src/A.cs:300");
  EXPECT_EQ(PlaceAt(*pdb, kFirstMethod, 9), "/src/A.cs:298");
  EXPECT_EQ(PlaceAt(*pdb, kFirstMethod, UINT32_MAX), "none");
  EXPECT_EQ(PlaceAt(*pdb, kFirstMethod + 1, 3), "/src/B.cs:7");
  EXPECT_EQ(PlaceAt(*pdb, kFirstMethod + 1, 99), "/src/A.cs:8");
  for (const uint32_t method : {kFirstMethod - 1, kFirstMethod + 2, kFirstMethod + 3, 1U}) {
    EXPECT_EQ(PlaceAt(*pdb, method, 2), "none");
  }
}

TEST(PortablePdb, ACutFileGivesTheRightLineOrNone) {
  const std::string whole = Pdb();
  for (size_t size = 0; size < whole.size(); ++size) {
    const auto pdb = PortablePdb::From(whole.substr(0, size));
    const std::string place = pdb ? PlaceAt(*pdb, kFirstMethod, 9) : "none";
    EXPECT_TRUE(place == "none" || place == "/src/A.cs:298") << size << " " << place;
  }
}

class PdbSearch : public testing::Test {
 protected:
  bool Finds(const std::string& mvid = std::string(16, 'm')) {
    const auto root = os::TargetRoot::At(folder_.path() + "/root");
    const auto pdb = FindPdb(*root, "/app/A.dll", mvid, budget_);
    return pdb && PlaceAt(*pdb, kFirstMethod, 2) == "/src/A.cs:300";
  }

  os::ScratchFolder folder_;
  size_t budget_ = size_t{1} << 20;
};

TEST_F(PdbSearch, TakesOnlyThePdbOfTheLoadedBuild) {
  folder_.Write("root/app/A.dll", Assembly(R"(C:\obj\Built.pdb)"));
  EXPECT_FALSE(Finds());
  folder_.Write("root/app/Built.pdb", Pdb('x'));
  EXPECT_FALSE(Finds());
  EXPECT_EQ(budget_, size_t{1} << 20);
  folder_.Write("root/app/A.pdb", Pdb());
  EXPECT_TRUE(Finds());
  folder_.Write("root/app/A.pdb", "");
  folder_.Write("root/app/Built.pdb", Pdb());
  EXPECT_TRUE(Finds());
  EXPECT_TRUE(Finds(""));
  EXPECT_FALSE(Finds(std::string(16, 'x')));
}

TEST_F(PdbSearch, StaysInsideTheRoot) {
  const std::string outside = folder_.Write("Outside.pdb", Pdb());
  folder_.Write("root/app/A.dll", Assembly("../../Outside.pdb"));
  std::filesystem::create_symlink(outside, folder_.Place("root/app/A.pdb"));
  EXPECT_FALSE(Finds());
}

TEST_F(PdbSearch, InflatesAnEmbeddedPdbWithinItsBudget) {
  folder_.Write("root/app/A.dll", Assembly("A.pdb", Embed(Pdb())));
  budget_ = Pdb().size();
  EXPECT_TRUE(Finds());
  EXPECT_FALSE(Finds());
}

TEST_F(PdbSearch, RefusesAnEmbeddedPdbThatLies) {
  folder_.Write("root/app/A.dll", Assembly("A.pdb", Embed(Pdb('x'))));
  EXPECT_FALSE(Finds());
  for (const size_t size : {size_t{0}, Pdb().size() - 1, Pdb().size() + 1, size_t{UINT32_MAX}}) {
    const std::string forged = Embed(Pdb()).replace(4, 4, test_pdb::Pack(4, {size}));
    folder_.Write("root/app/A.dll", Assembly("A.pdb", forged));
    EXPECT_FALSE(Finds()) << size;
  }
}

TEST_F(PdbSearch, FindsThePdbOfABundledAssembly) {
  folder_.Write("root/app/program", test_pdb::SingleFile(Assembly("Built.pdb")));
  folder_.Write("root/app/Built.pdb", Pdb());
  const auto root = os::TargetRoot::At(folder_.path() + "/root");
  const auto program = root->OpenFile("/app/program");
  const Bundle bundle = ReadBundle(*program);
  ASSERT_EQ(bundle.size(), 2U);
  for (const auto& [name, file] : bundle) {
    for (const char build : {'m', 'x'}) {
      const auto pdb =
          FindBundledPdb(*program, file, *root, "/app/" + name, std::string(16, build), budget_);
      EXPECT_EQ(pdb.has_value(), build == 'm') << name;
    }
  }
}

TEST(Bundle, ACutProgramHasOnlyItsWholeEntries) {
  const std::string whole = test_pdb::SingleFile("assembly");
  for (size_t size = 0; size < whole.size(); ++size) {
    const Bundle bundle =
        ReadBundle(unwind::MemoryCopy(0, std::as_bytes(std::span(whole).first(size))), size);
    EXPECT_EQ(bundle.size(), bundle.count("A.dll"));
  }
}

TEST_F(PdbSearch, SurvivesDamageToTheAssemblyOrThePdb) {
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  int still_found = 0;
  for (int round = 0; round < 1000; ++round) {
    std::array files{Assembly("A.pdb"), Pdb()};
    std::string& damaged = files.at(round % 2);
    for (int i = 0; i < 3; ++i) damaged[random() % damaged.size()] = static_cast<char>(random());
    folder_.Write("root/app/A.dll", files[0]);
    folder_.Write("root/app/A.pdb", files[1]);
    budget_ = size_t{1} << 20;
    still_found += Finds() ? 1 : 0;
  }
  // The damage both reached the parsers, and often let them run to the end.
  EXPECT_GT(still_found, 50);
  EXPECT_LT(still_found, 950);
}

}  // namespace
}  // namespace hotwick::symbols
