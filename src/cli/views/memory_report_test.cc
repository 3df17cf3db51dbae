#include <gtest/gtest.h>

#include <sstream>

#include "cli/views/leaks_text.h"
#include "cli/views/memory_json.h"
#include "cli/views/report_json.h"
#include "host/analysis/short_names.h"
#include "host/analysis/test_heap.h"
#include "host/os/text.h"

namespace hotwick::cli {
namespace {

using analysis::Event;
using analysis::TestHeap;
using analysis::TestRecording;

#define EXPECT_HAS(text, part) EXPECT_NE((text).find(part), std::string::npos) << (text)

// Objects this large are all sampled, so the figures are exact.
TestRecording Leaking(const TestHeap::Runtime& runtime = {}) {
  return TestHeap(1, runtime)
      .Add({.stack = {"App.main", "App.leak", "java.util.Arrays.copyOf", "byte[]"},
            .megabytes = 40,
            .path = {"static App.CACHE", "java.util.HashMap$Node.next", "App$Session.payload"},
            .size = 4 << 20})
      .AddGarbage(100)
      .Finish();
}

std::string LeaksText(const TestRecording& recording) {
  return FormatLeaks({recording, analysis::SurveyMemory(recording)}, false);
}

std::string LeaksJson(const TestRecording& recording) {
  return FormatLeaksJson({recording, analysis::SurveyMemory(recording)});
}

TEST(ShortNames, FieldsAndTypesLoseOnlyTheirNamespaces) {
  EXPECT_EQ(analysis::ShortField("java.util.HashMap$Node.value"), "HashMap$Node.value");
  EXPECT_EQ(analysis::ShortField("System.Dictionary<int, Shop.Cart>.Entry.value"),
            "Dictionary<int, Cart>.Entry.value");
  EXPECT_EQ(analysis::ShortField("Shop.Cart.<Load>d__3.items"), "Cart.<Load>d__3.items");
  EXPECT_EQ(analysis::ShortField("class com.shop.Plugin"), "class com.shop.Plugin");
  EXPECT_EQ(analysis::FitType("java.util.HashMap$Node[]", 24), "java.util.HashMap$Node[]");
  EXPECT_EQ(analysis::FitType("java.util.HashMap$Node[]", 23), "HashMap$Node[]");
}

TEST(LeaksText, NamesTheSiteThePathAndThePause) {
  TestRecording recording = Leaking();
  recording.heap_walks[0].paths[0].steps[1].repeats = 1'000'000;
  const std::string text = LeaksText(recording);
  EXPECT_HAS(text,
             "40 MB, growing 4.0 MB/s   byte[]   allocated at App.leak (App.java:7) through "
             "Arrays.copyOf\n"
             "  held by static App.CACHE → HashMap$Node.next (×1,000,000) → App$Session.payload\n");
  EXPECT_HAS(text, "paused process 100 for 120ms");
  EXPECT_EQ(text.find("Less sure"), std::string::npos);
  const std::string json = LeaksJson(recording);
  EXPECT_HAS(json,
             R"("stack":["App.main","App.leak","java.util.Arrays.copyOf"],"live_bytes":4194)");
  EXPECT_HAS(json, R"("path":["static App.CACHE","java.util.HashMap$Node.next",)");
}

TEST(LeaksText, StillShowsTheLeakAfterAFailedWalk) {
  TestRecording recording = Leaking({.walk = false});
  recording.heap_walks = {{.time_ns = recording.end_ns, .problem = "its heap is too large"}};
  const std::string text = LeaksText(recording);
  EXPECT_TRUE(text.starts_with("40 MB, growing")) << text;
  EXPECT_HAS(text, "the heap walk gave no paths: its heap is too large");
  EXPECT_HAS(text, "Less sure");
  EXPECT_HAS(LeaksJson(recording), R"("path":[],)");
}

TEST(LeaksText, TellsNoLeakFromNotKnowing) {
  const TestRecording clean = TestHeap(1, {}).AddGarbage(100).Finish();
  EXPECT_TRUE(
      LeaksText(clean).starts_with("No leak found.\nThe smallest that would show is about 1.0 MB"));
  EXPECT_HAS(LeaksJson(clean), R"({"leaks":[],"known":true,)");
  const TestRecording uncollected = Leaking({.walk = false, .young_every = 100});
  EXPECT_TRUE(LeaksText(uncollected).starts_with("Cannot tell: No collection ran"));
  EXPECT_HAS(LeaksJson(uncollected), R"({"leaks":[],"known":false,)");
}

TEST(MemoryReport, ShowsTheEventsThatAreAskedFor) {
  TestRecording recording = Leaking();
  recording.settings.cpu = true;
  recording.Add({"App.main"});
  recording.collections = {{0, TestHeap::At(1), 5'000'000, 3 << 20, 2 << 20, 1}};
  const auto shown = [&](const std::vector<Event>& events) {
    const std::string text = FormatReport(recording, {.events = events});
    std::string found;
    for (const char* heading : {"Hottest methods", "Allocation sites", "Live sites"}) {
      found += text.find(heading) != std::string::npos ? heading[0] : '-';
    }
    return found;
  };
  EXPECT_EQ(shown({}), "HAL");
  EXPECT_EQ(shown({Event::kCpu}), "H--");
  EXPECT_EQ(shown({Event::kAlloc}), "-A-");
  EXPECT_EQ(shown({Event::kLive}), "--L");
  EXPECT_HAS(FormatSummary(recording), "      1      5ms    3.0 MB   2.0 MB  of generation 1\n");
  EXPECT_TRUE(FormatReportJson(recording, {}).starts_with(R"({"event":"cpu",)"));
  EXPECT_HAS(FormatReportJson(recording, {}), R"(,"live":{"leaks":[{"type":"byte[]",)");
}

TEST(MemoryReport, CountsWhatWasLostInBytes) {
  TestHeap heap(1, {});
  heap.Add({.stack = {"[dropped]"}, .megabytes = 8, .lifetime = TestHeap::For(0), .size = 4 << 20});
  heap.Add({.stack = {"[broken: no rule]", "byte[]"}, .megabytes = 24, .size = 4 << 20});
  const std::string text = FormatReport(heap.Finish(), {.events = {Event::kAlloc}});
  EXPECT_HAS(text, "Lost: 8.0 MB dropped (25.0%), 24 MB broken (75.0%: no rule), 0 unnamed");
  EXPECT_HAS(text, "Too few samples");
}

TEST(MemoryReport, FitsOneScreenWhateverTheNames) {
  const std::string awful = "\x1b[2J\n\xff" + std::string(300, 'x') + "<計算.計算>.計算";
  TestHeap heap(1, {});
  for (int i = 0; i < 20; ++i) {
    const std::string name = awful + std::to_string(i);
    heap.Add({.stack = {name, "java." + awful, name}, .megabytes = 4, .path = {name, awful}});
  }
  TestRecording recording = heap.Finish();
  recording.heap_walks[0].census.assign(30, {awful, 1, 1});
  recording.processes.push_back({200, awful, awful, {awful}, true, awful, {awful}});
  for (const std::string& text : {FormatReport(recording, {.events = {Event::kLive}}),
                                  FormatReport(recording, {}), LeaksText(recording)}) {
    std::istringstream report(text);
    size_t lines = 0;
    for (std::string line; std::getline(report, line); ++lines) {
      EXPECT_EQ(os::TerminalSafe(line), line);
      EXPECT_LE(os::Columns(line), Screen::kColumns) << line;
    }
    EXPECT_LE(lines, text == LeaksText(recording) ? 90U : 60U) << text;
  }
}

}  // namespace
}  // namespace hotwick::cli
