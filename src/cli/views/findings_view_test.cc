#include "cli/views/findings_view.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "host/analysis/test_recording.h"

namespace hotwick::cli {
namespace {

using analysis::Event;
using analysis::Finding;
using testing::HasSubstr;

std::string Show(const std::vector<Finding>& findings) {
  Screen screen(false);
  ShowFindings(analysis::TestRecording(), findings, screen);
  return screen.text();
}

TEST(FindingsView, ALinkIsOptionsThatCoverItsRange) {
  const analysis::TimeRange range{1000 + 1'250'000'000, 1000 + 2'010'000'000};
  EXPECT_EQ(Show({{"lock", true, 0, "Slow.", "Truly.", {Event::kLocks, "a.B.c", range}}}),
            "! Slow.\n  Truly. See -e locks --from 1.2s --to 2.1s --include 'a.B.c'\n\n");
}

TEST(FindingsView, ALinkIsSafeToPasteAndStillMatches) {
  const std::string name = std::string(80, 'x') + ".it's\n$(a b)\xff<計>";
  const std::string text = Show({{"lock", true, 0, "Slow.", "Truly.", {Event::kLocks, name}}});
  ASSERT_EQ(std::ranges::count(text, '\''), 2) << text;
  const size_t start = text.find('\'') + 1;
  EXPECT_TRUE(analysis::MatchesGlob(text.substr(start, text.rfind('\'') - start), name)) << text;
}

TEST(FindingsView, ManyAreCutShortAndCounted) {
  const std::string text = Show(std::vector(9, Finding{"gc", true, 0, "Slow.", "Truly."}));
  EXPECT_EQ(std::ranges::count(text, '!'), 7);
  EXPECT_THAT(text, HasSubstr("! Slow.\n! Slow.\n  (2 more;"));
}

TEST(Screen, SqueezesTheLongestTableFirstAndNothingElse) {
  Screen screen(false);
  for (const auto& [name, rows] : {std::pair("long", 40), std::pair("short", 10)}) {
    screen.Heading(name);
    for (int row = 1; row <= rows; ++row) screen.Line(name + std::to_string(row));
    screen.Flow("path", {}, 0);
  }
  screen.Squeeze();
  EXPECT_EQ(static_cast<size_t>(std::ranges::count(screen.text(), '\n')), Screen::kRows);
  EXPECT_THAT(screen.text(), HasSubstr("long36\npath\nshort\n"));
  EXPECT_THAT(screen.text(), HasSubstr("short10\npath\n"));
}

TEST(Screen, GivesUpItsGapsWhereNoRowCanGo) {
  Screen screen(false);
  for (int part = 0; part < 14; ++part) {
    screen.Heading("heading");
    screen.Line("row");
    screen.Paragraph("Note", "It stays.");
    screen.Gap();
  }
  screen.Squeeze();
  EXPECT_EQ(std::ranges::count(screen.text(), '\n'), 14 * 3 + 1);
  EXPECT_TRUE(screen.text().starts_with("heading\nrow\nNote: It stays.\n\nheading\n"));
}

TEST(Screen, CountsTheNotesThatFindNoRoom) {
  Screen screen(false);
  for (int note = 1; note <= 60; ++note) screen.Note(std::to_string(note));
  screen.Line("end");
  screen.Squeeze();
  EXPECT_TRUE(
      screen.text().ends_with("Note: 48\nNote: 12 more; report --json has them all.\nend\n"));
}

}  // namespace
}  // namespace hotwick::cli
