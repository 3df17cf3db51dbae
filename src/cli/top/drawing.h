#pragma once

// The model as lines of text, for a screen of any size.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/top/model.h"

namespace hotwick::cli::top {

struct Size {
  size_t columns = 0;
  size_t rows = 0;

  bool operator==(const Size&) const = default;
};

enum class Style : uint8_t { kPlain, kHeading, kSelected, kWarning };

struct Line {
  std::string text;
  Style style = Style::kPlain;

  bool operator==(const Line&) const = default;
};

struct Picture {
  // One for each row. None is too wide or holds a control character, and none needs its style to be
  // understood.
  std::vector<Line> lines;
  size_t most_scroll = SIZE_MAX;
};

// `output` is a launched command's, if we hold that.
Picture Draw(const Model& model, Size size, std::optional<std::string_view> output = std::nullopt);

}  // namespace hotwick::cli::top
