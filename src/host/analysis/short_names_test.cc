#include "host/analysis/short_names.h"

#include <gtest/gtest.h>

#include "host/os/text.h"

namespace hotwick::analysis {
namespace {

using Method = CallTree::Method;

TEST(ShortNames, LoseWhatIsLeastMissedFirst) {
  const Method method{"System.Collections.Generic.List<Shop.Orders.Line>.Add"};
  EXPECT_EQ(FitName(method, 60), method.name);
  EXPECT_EQ(FitName(method, 45), "System.Collections.Generic.List<Line>.Add");
  EXPECT_EQ(FitName(method, 25), "Generic.List<Line>.Add");
  EXPECT_EQ(FitName(method, 12), "List<…>.Add");
  EXPECT_EQ(FitName({"a_long_function:42", recording::FrameKind::kNative}, 10), "a_long…:42");
  EXPECT_EQ(FitName(method, 6), "…>.Add");
  EXPECT_EQ(FitName({"Table<Key<int>, Value>::find", recording::FrameKind::kNative}, 20),
            "Table<…>::find");
}

TEST(ShortNames, APathKeepsItsEnds) {
  const std::vector<Method> path = {
      {"com.shop.App.main"}, {"Shop.Cart..ctor"}, {"com.shop.Line.<init>"}, {"a.Sum.add"}};
  EXPECT_EQ(FitPath(path, 46), "App.main > Cart..ctor > Line.<init> > Sum.add");
  EXPECT_EQ(FitPath(path, 40), "App.main > … > Line.<init> > Sum.add");
  for (size_t columns = 10; columns < 50; ++columns) {
    EXPECT_LE(os::Columns(FitPath(path, columns)), columns);
  }
}

}  // namespace
}  // namespace hotwick::analysis
