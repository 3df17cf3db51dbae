// What a browser makes of the page is tested in web/test/browser.

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "host/export/html_bins.h"
#include "host/export/html_payload.h"
#include "host/export/html_stacks.h"
#include "host/export/html_tables.h"
#include "host/os/text.h"

namespace hotwick::exports {
namespace {

using recording::kNoStack;

// main calls work from two lines, and one more frame has no samples.
recording::Recording TwoCallSites() {
  recording::Recording recording;
  recording.processes = {{.pid = 7, .command = {"/bin/java"}}};
  recording.threads = {{0, 7, "main"}};
  recording.frames = {{.name = "unused"},
                      {.name = "main", .line = 1},
                      {.name = "main", .line = 2},
                      {.name = "work"}};
  recording.stacks = {{kNoStack, 1}, {kNoStack, 2}, {0, 3}, {1, 3}, {kNoStack, 0}};
  recording.samples = {{0, 0, 2, 100}, {0, 0, 3, 200}, {0, 0, 0, 5}};
  return recording;
}

std::string PayloadOf(const recording::Recording& recording, const analysis::Filter& applied) {
  std::string json;
  WriteHtmlPayload(recording, {applied}, [&](std::string_view piece) { json += piece; });
  return json;
}

std::string StacksOf(const recording::Recording& recording, size_t most_exact = 100) {
  std::string json;
  WriteHtmlStacks(recording, MakeHtmlTables(recording, recording.samples),
                  {.samples = recording.samples, .most_exact = most_exact}, {0, 10'000'000},
                  [&](std::string_view piece) { json += piece; });
  return json;
}

TEST(HtmlStacks, KeepsLinesAndTimes) {
  recording::Recording recording = TwoCallSites();
  recording.samples[2].time_ns = 7'900'000;
  ASSERT_EQ(MakeHtmlTables(recording, recording.samples).methods.size(), 2U);
  // The tree is 0 2 1 2, 0 1 0, 1 1 2, and the cells are 0 2 0 100, 0 0 0 200, 7 1 0 5.
  EXPECT_EQ(
      StacksOf(recording),
      R"({"tree":"AAIBAgABAAEBAg","cells":"AAIAZAAAAMgBBwEABQ","nodeCount":4,)"
      R"("cellCount":3,"tickNs":1000000,"timing":"moments","hasTags":false,"hasLabels":false})");
}

TEST(HtmlStacks, SumsTooManySamplesBySlice) {
  recording::Recording recording = TwoCallSites();
  recording.samples.assign(50, {0, 0, 2, 1});
  EXPECT_NE(StacksOf(recording, 49).find(R"("cells":"AAAAMg","nodeCount":2,"cellCount":1,)"),
            std::string::npos);
}

TEST(HtmlStacks, KeepsProcessesApart) {
  recording::Recording recording = TwoCallSites();
  recording.processes.push_back({.pid = 8, .runtime = "coreclr"});
  recording.threads.push_back({1, 8, "main"});
  recording.samples.push_back({0, 1, 2, 1});
  const HtmlTables tables = MakeHtmlTables(recording, recording.samples);
  EXPECT_EQ(tables.methods.at(2).name, "java (pid 7)");
  EXPECT_EQ(tables.methods.at(3).name, "coreclr (pid 8)");
  EXPECT_NE(StacksOf(recording).find(R"("nodeCount":8,)"), std::string::npos);
}

TEST(HtmlBins, SpreadsAnAmountWithoutLosingAny) {
  const html::Bins bins({1000, 1100}, 4, 10);
  ASSERT_EQ(bins.bin_ns(), 30U);
  const auto spread = [&](uint64_t time_ns, uint64_t duration_ns, uint64_t amount) {
    std::vector<uint64_t> parts(bins.count());
    bins.Spread(time_ns, duration_ns, amount,
                [&](uint32_t bin, uint64_t part) { parts.at(bin) += part; });
    return parts;
  };
  using Parts = std::vector<uint64_t>;
  EXPECT_EQ(spread(1020, 50, 5), (Parts{1, 3, 1, 0}));
  EXPECT_EQ(spread(1030, 30, 7), (Parts{0, 7, 0, 0}));
  EXPECT_EQ(spread(0, 0, 7), (Parts{7, 0, 0, 0}));
  EXPECT_EQ(spread(UINT64_MAX - 1, UINT64_MAX, 7), (Parts{0, 0, 0, 7}));
}

TEST(HtmlPayload, StaysSmallHoweverLongThreadsChangeTheirState) {
  constexpr uint64_t kSecond = 1'000'000'000;
  constexpr uint32_t kThreads = 200;
  constexpr uint32_t kSeconds = 2000;
  recording::Recording recording = TwoCallSites();
  recording.settings.interval_ns = kSecond / 100;
  recording.settings.groups.Add(recording::EventGroup::kWall);
  recording.end_ns = kSeconds * kSecond;
  recording.threads.resize(kThreads);
  recording.texts = {"", "running", "io", "blocked"};
  for (uint32_t index = 0; index < kSeconds * kThreads; ++index) {
    recording.events.push_back({.time_ns = index / kThreads * kSecond,
                                .duration_ns = kSecond,
                                .weight = 90 + index % 11,
                                .thread = index % kThreads,
                                .stack = 2,
                                .texts = {1 + index % 3}});
  }
  EXPECT_LT(PayloadOf(recording, {}).size(), 3U << 20);
}

TEST(HtmlTables, KeepsATypeApartFromAFunctionOfItsName) {
  recording::Recording recording = TwoCallSites();
  recording.frames[3] = {.name = "main", .kind = recording::FrameKind::kType};
  EXPECT_EQ(MakeHtmlTables(recording, recording.samples).methods.size(), 2U);
}

TEST(HtmlPayload, HoldsNoMarkupAndNoInvalidText) {
  const std::string text = "</script><!--\xff";
  recording::Recording recording = TwoCallSites();
  recording.settings = {text, text};
  recording.problem = text;
  recording.processes = {{7, text, text, {text}, false, text, {text}, 0, {{text, 1}}}};
  recording.threads[0].name = text;
  recording.frames[1].source_file = text;
  recording.frames[3] = {.name = text, .unnamed = true, .module = text};
  recording.settings.alloc_interval_bytes = 1024;
  recording.settings.live = true;
  // Only a leak has its paths in the page.
  recording.end_ns = 10'000'000'000;
  recording::HeapPath path{{{text}}};
  for (uint64_t object = 1; object < 100; ++object) {
    recording.allocations.push_back(
        {object * 100'000'000, 0, 2, 16, 1024, object, 0, recording::Fate::kAlive});
    path.objects.push_back(object);
  }
  recording.heap_walks = {
      {.time_ns = recording.end_ns, .census = {{text, 1, 16}}, .paths = {path}}};
  const std::string payload = PayloadOf(recording, {.include = {text}});
  EXPECT_NE(payload.find(R"("steps":[{)"), std::string::npos);
  EXPECT_EQ(payload.find('<'), std::string::npos);
  EXPECT_EQ(os::ValidUtf8(payload), payload);
}

}  // namespace
}  // namespace hotwick::exports
