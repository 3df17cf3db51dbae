#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <string>
#include <vector>

#include "agent/hotspot/line_tables.h"
#include "agent/hotspot/source_map.h"
#include "base/pages.h"

namespace hotwick::hotspot {
namespace {

constexpr std::string_view kKotlin =
    "SMAP\nCart.kt\nKotlin\n*S Kotlin\n*F\n+ 1 Cart.kt\nshop/Cart\n+ 2 _Collections.kt\n"
    "kotlin/collections/CollectionsKt\n*L\n1#1,20:1\n1549#2:21\n1620#2,3:22\n"
    "*S KotlinDebug\n*F\n+ 1 Cart.kt\nshop/Cart\n*L\n7#1:21\n7#1:22,3\n*E\n";

std::string OriginOf(std::string_view text, uint32_t line) {
  SourceMap map;
  map.Parse(text);
  const auto origin = map.Find(line);
  return origin ? std::string(origin->file) + ":" + std::to_string(origin->line) : "";
}

TEST(SourceMap, ReadsTheDefaultStratum) {
  EXPECT_EQ(OriginOf(kKotlin, 20), "Cart.kt:20");
  EXPECT_EQ(OriginOf(kKotlin, 21), "_Collections.kt:1549");
  EXPECT_EQ(OriginOf(kKotlin, 24), "_Collections.kt:1622");
  EXPECT_EQ(OriginOf(kKotlin, 25), "");
}

TEST(SourceMap, ReadsStepsAndInheritsTheFile) {
  constexpr std::string_view kPage =
      "SMAP\r\nindex_jsp.java\r\nJSP\r\n*S JSP\r\n*F\r\n0 index.jsp\r\n1 my head.jspf\r\n*L\r\n"
      "1,2:100,3\r\n5#1:110\r\n6,4:111,0\r\n9:x\r\n3#7:120\r\n*E\r\n";
  EXPECT_EQ(OriginOf(kPage, 102), "index.jsp:1");
  EXPECT_EQ(OriginOf(kPage, 103), "index.jsp:2");
  EXPECT_EQ(OriginOf(kPage, 106), "");
  EXPECT_EQ(OriginOf(kPage, 111), "my head.jspf:6");
  EXPECT_EQ(OriginOf(kPage, 112), "");
  EXPECT_EQ(OriginOf(kPage, 120), "");
}

TEST(SourceMap, SaysWhenItHasLeftRangesOut) {
  std::string text = "SMAP\nCart.kt\nKotlin\n*S Kotlin\n*F\n1 Cart.kt\n*L\n";
  for (int range = 0; range <= 1 << 16; ++range) text += "1#1:1\n";
  SourceMap map;
  map.Parse(text);
  EXPECT_TRUE(map.overflowed());
  map.Parse(kKotlin);
  EXPECT_FALSE(map.overflowed());
}

TEST(SourceMap, StaysWithinDamagedText) {
  EXPECT_TRUE(rc::check([](const std::vector<std::pair<uint8_t, char>>& edits, uint8_t size) {
    std::vector<char> text(kKotlin.begin(), kKotlin.begin() + size % kKotlin.size() + 1);
    for (const auto& [at, letter] : edits) text[at % text.size()] = letter;
    const std::string_view view(text.data(), text.size());
    SourceMap map;
    map.Parse(view);
    for (uint32_t line = 0; line < 30; ++line) {
      if (const auto origin = map.Find(line)) RC_ASSERT(view.find(origin->file) < view.size());
    }
  }));
}

class Lines : public testing::Test, public agent::Names::Output {
 protected:
  ~Lines() override { base::FreePages(shared_, wire::kSharedBytes); }
  bool MakeRoom() override { return true; }
  void Hurry() override {}

  // The line of each of the first bytecodes.
  std::vector<uint32_t> Unpack(const std::vector<uint8_t>& packed, uint8_t excluded_bytes) {
    tables_.AddPackedRows(std::as_bytes(std::span(packed)), excluded_bytes);
    const LineTables::Table table = tables_.EndTable("Cart.total", {});
    std::vector<uint32_t> lines(5);
    for (uint32_t index = 0; uint32_t & line : lines) line = tables_.Find(table, index++).line;
    return lines;
  }

  LineTables& tables() { return tables_; }
  wire::SymbolId In(std::string_view file) {
    return names_.Symbol(wire::SymbolRole::kMethod, "Cart.total", file);
  }

 private:
  void* shared_ = base::AllocatePages(wire::kSharedBytes);
  wire::RingWriter ring_{shared_};
  agent::Names names_{ring_, *this};
  LineTables tables_{names_};
};

TEST_F(Lines, UnpackInBothCodingsAndAnyOrder) {
  // The rows are (1, 40), (4, 42) and (2, 39).
  const std::vector<uint32_t> lines = {0, 40, 39, 39, 42};
  EXPECT_EQ(Unpack({0xff, 2, 80, 3 << 3 | 2, 0xff, 3, 5, 0}, 0), lines);
  EXPECT_EQ(Unpack({0xff, 3, 81, 3 << 3 | 2, 0xff, 4, 6, 0}, 1), lines);
}

TEST_F(Lines, AreLeftOutWhenTheTableIsMalformed) {
  const std::vector<uint32_t> none(5);
  EXPECT_EQ(Unpack({1, 9}, 0), none);
  EXPECT_EQ(Unpack({1, 0xff, 2}, 0), none);
  EXPECT_EQ(Unpack({1, 0xff, 1, 0, 0}, 0), none);
}

TEST_F(Lines, FollowTheSourceMap) {
  tables().AddRow(0, 30);
  tables().AddRow(4, 21);
  const LineTables::Table table = tables().EndTable("Cart.total", {"Cart.kt", kKotlin});
  EXPECT_EQ(tables().Find(table, 3).symbol, In("Cart.kt"));
  EXPECT_EQ(tables().Find(table, 3).line, 30);
  EXPECT_EQ(tables().Find(table, 4).symbol, In("_Collections.kt"));
  EXPECT_EQ(tables().Find(table, 4).line, 1549);
  EXPECT_EQ(tables().Find(table, std::nullopt).line, 0);
}

}  // namespace
}  // namespace hotwick::hotspot
