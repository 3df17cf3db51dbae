#include "agent/probe/patterns.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <string>
#include <vector>

#include "agent/probe/followed_calls.h"
#include "agent/probe/near_names.h"

namespace hotwick::agent {
namespace {

TEST(Patterns, MatchAWholeNameOrItsEndingAfterADot) {
  for (const char* pattern : {"com.shop.Cart.total", "Cart.total", "total", "com.*.tot?l", "*"}) {
    EXPECT_TRUE(PatternMatches(pattern, "com.shop.Cart.total")) << pattern;
  }
  for (const char* pattern : {"art.total", "Cart", "Cart.tot", "shop.total"}) {
    EXPECT_FALSE(PatternMatches(pattern, "com.shop.Cart.total")) << pattern;
  }
}

TEST(Patterns, TheTestOfATypeNeverLosesAMatch) {
  EXPECT_FALSE(PatternMayMatchMemberOf("Cart.total", "com.shop.Order"));
  EXPECT_TRUE(rc::check([] {
    const auto text = [](std::string letters) {
      return *rc::gen::resize(6, rc::gen::container<std::string>(rc::gen::elementOf(letters)));
    };
    const std::string pattern = text("ab.*?");
    const std::string type = "a" + text("ab.");
    if (PatternMatches(pattern, type + "." + text("ab")))
      RC_ASSERT(PatternMayMatchMemberOf(pattern, type));
  }));
}

TEST(Patterns, TypeArgumentsCountOnlyWhereTheyAreGiven) {
  const std::string name = "Shop.Box<System.Uri, int>.Work<string>";
  EXPECT_EQ(WithoutTypeArguments(name).view(), "Shop.Box.Work");
  EXPECT_EQ(WithoutTypeArguments("Cart.<init>").view(), "Cart.<init>");
  for (const char* pattern :
       {"Box.Work", "Box<System.Uri,int>.Work", "Work<string>", "Box<*, int>.*"}) {
    EXPECT_TRUE(PatternMatchesInstantiation(pattern, name)) << pattern;
  }
  for (const char* pattern : {"Box<string, int>.Work", "Box.Work<int>"}) {
    EXPECT_FALSE(PatternMatchesInstantiation(pattern, name)) << pattern;
  }
}

TEST(Patterns, PathsMatchAtAFoldersBoundary) {
  EXPECT_TRUE(PathMatches("Cart.java", "com/shop/Cart.java"));
  EXPECT_TRUE(PathMatches("src/main/java/com/shop/Cart.java", "com/shop/Cart.java"));
  EXPECT_TRUE(PathMatches("shop/Cart.cs", R"(C:\src\shop\Cart.cs)"));
  EXPECT_FALSE(PathMatches("Cart.java", "com/shop/BigCart.java"));
  EXPECT_FALSE(PathMatches("bank/Cart.java", "com/shop/Cart.java"));
}

TEST(NearNames, KeepsTheNearestFirst) {
  NearNames near;
  for (const char* name : {"a.Cart.clear", "a.Cart.Total", "a.Card.total", "a.Cart.Total",
                           "a.Cart.add", "a.Cart.totals2", "a.Cart.somethingElseEntirely"}) {
    near.Offer("Cart.total", name, '.');
  }
  std::vector<std::string> names;
  for (const NearNames::Entry& entry : near.entries()) names.emplace_back(entry.name.view());
  EXPECT_THAT(names, testing::ElementsAre("a.Cart.Total", "a.Card.total", "a.Cart.totals2",
                                          "a.Cart.clear", "a.Cart.add"));
  EXPECT_TRUE(IsNearTypeOf("Crat.total", "com.shop.Cart"));
  EXPECT_TRUE(IsNearTypeOf("Cart.Line.total", "com.shop.Cart$Line"));
  EXPECT_FALSE(IsNearTypeOf("Cart.total", "java.lang.Integer"));
}

TEST(FollowedCalls, ACallThatFindsNoSlotIsToldOf) {
  ASSERT_TRUE(probes::PrepareFollowing(true));
  for (int call = 0; call < 8; ++call) EXPECT_NE(probes::Follow(1), 0U);
  EXPECT_FALSE(probes::TakeMissedCalls());
  EXPECT_EQ(probes::Follow(1), 0U);
  EXPECT_TRUE(probes::TakeMissedCalls());
  probes::EndFollowing();
}

}  // namespace
}  // namespace hotwick::agent
