#include "host/analysis/exhaustion.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "host/analysis/test_heap.h"

namespace hotwick::analysis {
namespace {

using testing::HasSubstr;

nlohmann::json DetailsOfErrorAt(double seconds, recording::Recording recording) {
  recording.events.push_back(
      {.kind = recording::EventKind::kOutOfMemory, .time_ns = TestHeap::At(seconds)});
  AddSitesAtExhaustion(recording);
  return nlohmann::json::parse(recording.texts[recording.events.back().texts[2]]);
}

// What is hoarded until the fifth second is freed just after it.
TestHeap HoardThenCache() {
  TestHeap heap(1, {.walk = false, .old_every = 0.25});
  heap.Add({.stack = {"App.main", "App.hoard", "byte[]"},
            .megabytes = 80,
            .lifetime = [](double born, double) { return 5.1 - born; },
            .to = 4.5})
      .Add({.stack = {"App.main", "App.cache", "long[]"}, .megabytes = 40})
      .AddGarbage(500);
  return heap;
}

TEST(Exhaustion, RanksWhatWasLiveThenAndNotAtTheEnd) {
  const auto sites = DetailsOfErrorAt(5.01, HoardThenCache().Finish())["sites"];
  ASSERT_GE(sites.size(), 2U);
  EXPECT_EQ(sites[0]["place"], "App.hoard (App.java:7)");
  EXPECT_EQ(sites[0]["stack"], (nlohmann::json{"App.main", "App.hoard", "byte[]"}));
  EXPECT_NEAR(sites[0]["live_bytes"].get<double>() / TestHeap::kMb, 80, 10);
  EXPECT_EQ(sites[1]["type"], "long[]");
  EXPECT_NEAR(sites[1]["live_bytes"].get<double>() / TestHeap::kMb, 20, 5);
  EXPECT_EQ(DetailsOfErrorAt(9, HoardThenCache().Finish())["sites"][0]["type"], "long[]");
}

TEST(Exhaustion, SaysWhyThereAreNoSites) {
  EXPECT_THAT(DetailsOfErrorAt(0.1, HoardThenCache().Finish())["sites_missing"].get<std::string>(),
              HasSubstr("survived a collection"));
  EXPECT_THAT(DetailsOfErrorAt(1, TestRecording())["sites_missing"].get<std::string>(),
              HasSubstr("-e cpu,live"));
}

}  // namespace
}  // namespace hotwick::analysis
