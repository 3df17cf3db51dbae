#include "cli/top/drawing.h"

#include <gtest/gtest.h>

#include <random>

#include "cli/top/snapshot.h"
#include "cli/top/test_window.h"
#include "host/os/text.h"

namespace hotwick::cli::top {
namespace {

constexpr std::string_view kHostile = "漢字🔥\x1b[2J\r\n\xff\"";

std::string TextOf(const Picture& picture) {
  std::string text;
  for (const Line& line : picture.lines) text += line.text + "\n";
  return text;
}

Model ShopModel() {
  Model model(Event::kCpu);
  model.Update(WindowOf(Shop()));
  return model;
}

analysis::TestRecording Hostile() {
  auto shop = Shop();
  const std::string name(kHostile);
  shop.threads[0].name = shop.processes[0].runtime_version = name;
  shop.processes[0].notes = {name};
  shop.Add({"[broken: " + name + "]", "App." + name + std::string(300, 'x')}, 50);
  return shop;
}

TEST(TopDrawing, ShowsMethodsThreadsLossesAndKeys) {
  EXPECT_EQ(TextOf(Draw(ShopModel(), {72, 18})),
            R"(Process 100, HotSpot 21, launched, perf: java App
cpu, last 4.0s: 0.02 cores, 10 samples at 10ms, 2 threads
Lost: 0 dropped, 0 broken, 0 unnamed
Warning: only 4 samples taken: too few to compare shares.
   Self   Total  Methods, by self
> 50.0%   90.0%  Cart.total
  40.0%   40.0%  java.util.HashMap.get
  10.0%   10.0%  Bill.print
   0.0%   70.0%  App.main
   0.0%   30.0%  Pool.run



  Share    Time      Tid  Threads             Mostly in
  70.0%    70ms      101  main                java.util.HashMap.get
  30.0%    30ms      102  pool-1              Cart.total

q quit  ? help  Enter callers  e event  s sort  p pause  Tab threads
)");
}

TEST(TopDrawing, ASmallScreenKeepsTheSelectionAndTheCautions) {
  Model model = ShopModel();
  PressAll(model, "pG");
  EXPECT_EQ(TextOf(Draw(model, {28, 4})), R"(PAUSED  TOO FEW  cpu, last …
   Self   Total  Methods, b…
>  0.0%   30.0%  Pool.run
q quit  ? help  e event
)");
}

TEST(TopDrawing, ScrollsBackThroughTheOutput) {
  Model model = ShopModel();
  constexpr std::string_view kOutput = "one\ntwo\r\n\nfour\n";
  PressAll(model, "o");
  EXPECT_EQ(TextOf(Draw(model, {20, 4}, kOutput)),
            "The command's output\n\nfour\nEsc back  q quit\n");
  PressAll(model, "g");
  model.LimitScroll(Draw(model, {20, 4}, kOutput).most_scroll);
  PressAll(model, "j");
  EXPECT_EQ(TextOf(Draw(model, {20, 4}, kOutput)),
            "The command's output\ntwo\n\nEsc back  q quit\n");
}

TEST(TopDrawing, NoKeySizeOrNameOverflowsOrMovesTheCursor) {
  constexpr std::string_view kKeys = "jjkgG\r\r\r\x1b\t\tsp/mi?eno11112\x7f\xe6";
  std::mt19937 random(kKeys.size());
  Model model(Event::kCpu);
  for (int step = 0; step < 3000; ++step) {
    if (step % 50 == 10) model.Update(WindowOf(step % 200 == 60 ? Shop() : Hostile()));
    if (step % 70 == 0) model.Warn(std::string(kHostile));
    model.Press(static_cast<uint8_t>(kKeys[random() % kKeys.size()]));
    const Size size{1 + random() % (step % 2 == 0 ? 12 : 130), 1 + random() % 24};
    const Picture picture = Draw(model, size, kHostile);
    ASSERT_EQ(picture.lines.size(), size.rows);
    for (const Line& line : picture.lines) {
      ASSERT_LE(os::Columns(line.text), size.columns) << line.text;
      ASSERT_EQ(line.text, os::TerminalSafe(line.text));
    }
  }
}

TEST(TopSnapshot, SpellsNamesOutAndKeepsToItsRows) {
  const Summary summary = Summarize(WindowOf(Hostile()), {});
  const std::string text = FormatSnapshot(summary, {}, 1);
  EXPECT_NE(text.find(R"(漢字🔥\x1b[2J\r\n\xff)"), std::string::npos);
  EXPECT_NE(text.find("50 broken (83.3%"), std::string::npos);
  EXPECT_EQ(text.find_first_of("\x1b\r\xff"), std::string::npos);
  EXPECT_EQ(text.find("Cart.total"), std::string::npos);
  const std::string json = FormatSnapshotJson(summary, 1);
  EXPECT_EQ(json.find_first_of("\x1b\r\xff\n"), json.size() - 1);
  EXPECT_NE(json.find(R"("pid":100,"self":50,"total":50}],"threads")"), std::string::npos);
}

}  // namespace
}  // namespace hotwick::cli::top
