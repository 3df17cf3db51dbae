#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hotwick::cli {

// Lays out text for a terminal. Whatever it is given, no line is wider than kColumns, and the only
// control characters are its own.
class Screen {
 public:
  static constexpr size_t kColumns = 100;
  static constexpr size_t kRows = 50;

  explicit Screen(bool colour) : colour_(colour) {}

  // These two cut what does not fit.
  void Line(std::string_view text);
  void Heading(std::string_view text);
  void Gap();
  // "LABEL: TEXT", over as many lines as it takes.
  void Paragraph(std::string_view label, std::string_view text);
  void Note(std::string_view text);
  void Warning(std::string_view label, std::string_view text);
  // The same for "a (b, c), d", where an item stays on one line if it can.
  void List(std::string_view label, std::string_view items);
  // `start` and `parts` on one line if they fit. A part that does not begins a line of its own,
  // after `indent` spaces in place of its own.
  void Flow(std::string_view start, const std::vector<std::string>& parts, size_t indent,
            bool heading = false);

  // An item of a list, and indented text below it. `unbroken` follows that, on one line.
  void Point(bool warns, std::string_view text);
  void Support(std::string_view text, std::string_view unbroken);

  // Takes the last rows off the longest tables until there are only kRows lines, or each is down to
  // two. If that would not do, all gaps but the first go too, and then the last notes, which are
  // counted. A table is the Lines after a Heading.
  void Squeeze();

  const std::string& text() const { return text_; }

 private:
  void Styled(std::string_view style, std::string_view text);
  void Wrap(std::string_view text, size_t indent, bool in_list = false);

  struct Table {
    std::vector<size_t> row_starts;  // In the text.
    size_t end = 0;
  };

  bool colour_;
  std::vector<Table> tables_;
  std::vector<size_t> gaps_;
  std::vector<std::pair<size_t, size_t>> notes_;  // Their starts and ends.
  std::string text_;
};

// Whether stdout is a terminal whose user wants colour.
bool StdoutTakesColour();

}  // namespace hotwick::cli
