#pragma once

// For unit tests.

#include <string_view>

#include "cli/top/model.h"
#include "host/analysis/test_events.h"

namespace hotwick::cli::top {

// All of a recording that has ended.
inline Window WindowOf(const recording::Recording& recording) {
  return {.recording = recording, .length_ns = recording.end_ns};
}

// "main" has 7 of the 10 samples, and Cart.total calls itself.
inline analysis::TestRecording Shop() {
  analysis::TestRecording shop;
  shop.Add({"App.main", "Cart.total", "java.util.HashMap.get"}, 4);
  shop.Add({"App.main", "Cart.total", "Cart.total"}, 2);
  shop.Add({"App.main", "Bill.print"}, 1);
  shop.Add({"Pool.run", "Cart.total"}, 3, 1);
  return shop;
}

inline void PressAll(Model& model, std::string_view typed) {
  KeyDecoder decoder;
  for (const Key key : decoder.Add(typed)) model.Press(key);
  for (const Key key : decoder.GiveUp()) model.Press(key);
}

}  // namespace hotwick::cli::top
