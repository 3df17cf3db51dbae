#include "cli/top/model.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "cli/top/test_window.h"

namespace hotwick::cli::top {
namespace {

constexpr uint64_t kSecond = 1'000'000'000;

std::string Spell(const std::vector<Row>& rows) {
  std::string text;
  for (const Row& row : rows) text += fmt::format("{} {}/{}; ", row.name, row.self, row.total);
  return text;
}

std::string Selected(const Model& model) {
  return model.methods().rows.at(model.methods().selected).name;
}

Model ModelOf(const recording::Recording& recording, Event event = Event::kCpu) {
  Model model(event);
  model.Update(WindowOf(recording));
  return model;
}

TEST(TopWindow, CountsOnlyItsLastSeconds) {
  const Summary summary = Summarize({Shop(), 0, 2 * kSecond + 1}, {});
  EXPECT_EQ(summary.total, 4);
  EXPECT_EQ(Spell(summary.threads), "pool-1 3/3; main 1/1; ");
  EXPECT_EQ(summary.threads[0].hottest, "Cart.total");
}

TEST(TopWindow, ClaimsNoTimeThatWasForgottenOrIsYetToArrive) {
  auto shop = Shop();
  shop.integrity = recording::Integrity::kCut;
  const Window window{shop, shop.samples[1].time_ns, 60 * kSecond};
  EXPECT_EQ(Summarize(window, {}).range.length_ns(), 2 * kSecond + 1);
  EXPECT_EQ(Summarize(window, {}).total, 6);
  // A process that has gone quiet shows as that.
  shop.end_ns += 20 * kSecond;
  EXPECT_EQ(Summarize({shop, 0, 10 * kSecond}, {}).total, 0);
}

TEST(TopWindow, JudgesBySamplesTakenAndKeepsLossesInOwnCode) {
  analysis::TestRecording recording;
  recording.Add({"App.main", "[unknown]"}, 500);
  recording.Add({"[dropped]"}, 100);
  const Summary summary = Summarize(WindowOf(recording), {.own_code = true});
  EXPECT_TRUE(summary.too_few_samples);
  EXPECT_EQ(summary.losses.unnamed, 500);
  EXPECT_EQ(summary.losses.dropped, 100);
  EXPECT_EQ(Spell(summary.methods), "App.main 500/500; [dropped] 100/100; ");
  for (int i = 0; i < 98; ++i) recording.Add({"App.main"});
  EXPECT_FALSE(Summarize(WindowOf(recording), {}).too_few_samples);
}

TEST(TopModel, SortsAndSearches) {
  Model model = ModelOf(Shop());
  EXPECT_EQ(Spell(model.methods().rows),
            "Cart.total 5/9; java.util.HashMap.get 4/4; Bill.print 1/1; App.main 0/7; "
            "Pool.run 0/3; ");
  PressAll(model, "s");
  EXPECT_EQ(model.methods().rows[1].name, "App.main");
  PressAll(model, "s/AqÄ\x7f\x7fP\r");
  EXPECT_EQ(Spell(model.methods().rows), "App.main 0/7; java.util.HashMap.get 4/4; ");
  PressAll(model, "\x1b");
  EXPECT_EQ(model.methods().rows.size(), 5);
}

TEST(TopModel, CallersAddUpToTheTotalOfARecursiveMethod) {
  Model model = ModelOf(Shop());
  PressAll(model, "\r");
  EXPECT_EQ(Spell(model.methods().rows), "Pool.run 3/3; App.main 2/6; ");
  PressAll(model, "j\r\r");
  EXPECT_EQ(Spell(model.methods().rows), "[no caller] 2/6; ");
  PressAll(model, "\x1b");
  EXPECT_EQ(Selected(model), "App.main");
  PressAll(model, "\x1b[D");
  EXPECT_EQ(Selected(model), "Cart.total");
}

TEST(TopModel, TellsProcessesApart) {
  auto shop = Shop();
  shop.processes.push_back({200});
  shop.threads[1].process = 1;
  Model model = ModelOf(shop);
  PressAll(model, "/total\r");
  EXPECT_EQ(Spell(model.methods().rows), "Cart.total 3/3; Cart.total 2/6; ");
  PressAll(model, "\r");
  EXPECT_EQ(Spell(model.methods().rows), "Pool.run 3/3; ");
}

TEST(TopModel, FiltersByAThreadThroughItsRenaming) {
  auto shop = Shop();
  Model model = ModelOf(shop);
  PressAll(model, "\tj\r");
  shop.threads[1].name = "GET /cart";
  model.Update(WindowOf(shop));
  EXPECT_EQ(Spell(model.methods().rows), "Cart.total 3/3; Pool.run 0/3; ");
  EXPECT_EQ(Spell(model.threads().rows), "main 7/7; GET /cart 3/3; ");
  PressAll(model, "\x1b");
  EXPECT_EQ(model.methods().rows.size(), 5);
}

TEST(TopModel, TheSelectionFollowsItsRowAndAPauseHoldsTheWindow) {
  auto shop = Shop();
  Model model = ModelOf(shop);
  PressAll(model, "jjp");
  shop.Add({"App.main", "Bill.print"}, 50);
  model.Update(WindowOf(shop));
  EXPECT_EQ(model.methods().selected, 2);
  PressAll(model, "p");
  EXPECT_EQ(model.methods().selected, 0);
  EXPECT_EQ(Selected(model), "Bill.print");
}

TEST(TopModel, AsksForAnEventOnlyIfItCanBeHad) {
  Model model = ModelOf(Shop());
  model.set_why_fixed("it is so");
  EXPECT_EQ(model.Press('3'), Model::Request::kNothing);
  EXPECT_EQ(model.message(), "Add -e alloc: it is so.");
  model.set_why_fixed("");
  PressAll(model, "pej");
  EXPECT_EQ(model.Press(kEnter), Model::Request::kRecordEvent);
  EXPECT_EQ(model.query().event, Event::kWall);
  EXPECT_FALSE(model.summary());
  EXPECT_FALSE(model.paused());
}

TEST(TopModel, ShowsWaitsByOwnCodeAndWithoutTheIdle) {
  analysis::TestEvents events;
  events.Wall(0, 0, 1000, "sleeping", {"App.query", "java.lang.Thread.sleep"});
  events.Wall(1, 0, 3000, "waiting",
              {"java.util.concurrent.ThreadPoolExecutor.getTask", "sun.misc.Unsafe.park"});
  Model model = ModelOf(events, Event::kWall);
  EXPECT_EQ(Spell(model.methods().rows), "App.query 100/100; ");
  PressAll(model, "m");
  EXPECT_EQ(Selected(model), "java.lang.Thread.sleep");
  PressAll(model, "i");
  EXPECT_EQ(Selected(model), "sun.misc.Unsafe.park");
}

TEST(TopKeys, ComeInPiecesAndUnknownOnesAreNoText) {
  KeyDecoder decoder;
  EXPECT_EQ(decoder.Add("a\x1b"), std::vector<Key>{'a'});
  EXPECT_EQ(decoder.Add("[6~\x1bOA\x1b[1;5q\x1b\x1b"), (std::vector{kPageDown, kUp, kEscape}));
  EXPECT_EQ(decoder.GiveUp(), std::vector{kEscape});
  EXPECT_FALSE(decoder.unfinished());
}

}  // namespace
}  // namespace hotwick::cli::top
