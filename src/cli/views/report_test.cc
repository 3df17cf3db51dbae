#include <gtest/gtest.h>

#include <sstream>

#include "cli/views/report_text.h"
#include "cli/views/screen.h"
#include "host/analysis/test_recording.h"
#include "host/os/text.h"

namespace hotwick::cli {
namespace {

using analysis::TestRecording;

bool Has(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

TEST(Screen, WrapsAListBetweenItsItems) {
  Screen screen(false);
  screen.List("L", std::string(85, 'x') + ", 2 b (c, d), 3 e (f, g)");
  EXPECT_EQ(screen.text(), "L: " + std::string(85, 'x') + ",\n   2 b (c, d), 3 e (f, g)\n");
}

TEST(Report, ShowsEachSection) {
  TestRecording recording;
  recording.processes[0].notes = {"Timers were used."};
  recording.Add({"start_thread", "App.main", "App.a"}, 6);
  recording.Add({"start_thread", "App.main", "App.b", "[kernel]"}, 3);
  recording.Add({"[broken: no rule]", "mark"}, 1, 1);
  EXPECT_EQ(FormatReport(recording, {}), R"(* It hardly uses the CPU. If it is slow, it is waiting.
  100ms of CPU in 3s. Record with -e wall,locks to see what for.
* Too few samples to tell where the CPU goes.
  It takes 100, and this has 3. Record longer, or lower -i.

10 samples at 10ms: 100ms of CPU in 3s, on 2 threads
Process 100, HotSpot 21, launched, perf: java App
Code: 60.0% managed, 10.0% native, 30.0% kernel

  Self   Total  Hottest methods
 60.0%   60.0%  App.a
 30.0%   30.0%  [kernel]
 10.0%   10.0%  mark

 Total  Hottest call paths
 90.0%  App.main
 60.0%    App.a
 30.0%    App.b > [kernel]
 10.0%  [broken: no rule] > mark

 Total      Tid  Threads
 90.0%      101  main
 10.0%      102  pool-1

Note: Timers were used.
Warning: Too few samples to tell: a share may be 57 points off. Record longer, or lower -i.
Lost: 0 dropped, 1 broken (10.0%: no rule), 0 unnamed
)");
  EXPECT_TRUE(Has(FormatReport(recording, {.colour = true}), "\x1b[1m"));
}

TEST(Report, GivesTheLengthOfTheRangeThatItShows) {
  TestRecording recording;
  for (int second = 0; second < 5; ++second) recording.Add({"App.main"});
  const analysis::Filter filter{.from_ns = 3'000'000'000};
  analysis::ApplyFilter(filter, recording);
  EXPECT_TRUE(Has(FormatReport(recording, {.filter = filter}), "20ms of CPU in 2s,"));
}

TEST(Report, SaysWhenThereIsNothingAndStillWhatWasLost) {
  const std::string summary = FormatSummary(TestRecording());
  EXPECT_TRUE(Has(summary, "No samples"));
  EXPECT_TRUE(summary.ends_with("Lost: 0 dropped, 0 broken, 0 unnamed\n"));
}

TEST(Report, FitsOneScreenWhateverTheNames) {
  const std::string awful = "\x1b[2J\n\xff" + std::string(300, 'x') + "<計算.計算>.計算";
  TestRecording recording;
  recording.processes.push_back({200, awful, awful, {awful, awful}, true, awful, {awful}});
  for (uint32_t i = 0; i < 120; ++i) {
    recording.threads.push_back({i % 2, i, awful});
    recording.Add({"[broken: " + awful + "]", awful, awful + std::to_string(i % 16)}, 1, i + 2);
  }
  std::istringstream report(FormatReport(recording, {.filters = awful}));
  size_t lines = 0;
  for (std::string line; std::getline(report, line); ++lines) {
    EXPECT_EQ(os::TerminalSafe(line), line);
    EXPECT_LE(os::Columns(line), Screen::kColumns) << line;
  }
  EXPECT_LE(lines, 50U);
}

}  // namespace
}  // namespace hotwick::cli
