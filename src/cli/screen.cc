#include "cli/screen.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "host/os/text.h"

namespace hotwick::cli {
namespace {

constexpr std::string_view kBold = "\x1b[1m";
constexpr std::string_view kYellow = "\x1b[1;33m";
constexpr std::string_view kPlain = "\x1b[0m";

std::string Fit(std::string_view text) {
  return os::KeepStart(os::TerminalSafe(text), Screen::kColumns);
}

// Just after the first comma that is not in parentheses.
size_t EndOfItem(std::string_view list) {
  int depth = 0;
  for (size_t i = 0; i < list.size(); ++i) {
    if (list[i] == '(') ++depth;
    if (list[i] == ')') --depth;
    if (depth == 0 && list.substr(i).starts_with(", ")) return i + 1;
  }
  return list.size();
}

}  // namespace

void Screen::Line(std::string_view text) {
  const size_t start = text_.size();
  text_.append(Fit(text)).append("\n");
  if (tables_.empty() || tables_.back().end != start) return;
  tables_.back().row_starts.push_back(start);
  tables_.back().end = text_.size();
}

void Screen::Heading(std::string_view text) {
  Styled(kBold, Fit(text));
  text_ += '\n';
  tables_.push_back({.end = text_.size()});
}

void Screen::Paragraph(std::string_view label, std::string_view text) {
  Styled(kBold, std::string(label) + ":");
  Wrap(text, label.size() + 1);
}

void Screen::List(std::string_view label, std::string_view items) {
  Styled(kBold, std::string(label) + ":");
  Wrap(items, label.size() + 1, true);
}

void Screen::Warning(std::string_view label, std::string_view text) {
  Styled(kYellow, std::string(label) + ":");
  Wrap(text, label.size() + 1);
}

void Screen::Flow(std::string_view start, const std::vector<std::string>& parts, size_t indent,
                  bool heading) {
  // What flows is one whole, and no table's row.
  const size_t tables = tables_.size();
  tables_.emplace_back();
  std::string line = os::TerminalSafe(start);
  for (const std::string& part : parts) {
    const std::string safe = os::TerminalSafe(part);
    if (os::Columns(line + safe) <= kColumns) {
      line += safe;
      continue;
    }
    heading ? Heading(line) : Line(line);
    const std::string bare = safe.substr(std::min(safe.find_first_not_of(' '), safe.size()));
    line = std::string(indent, ' ') + os::KeepEnd(bare, kColumns - indent);
  }
  heading ? Heading(line) : Line(line);
  tables_.resize(tables);
}

void Screen::Point(bool warns, std::string_view text) {
  Styled(warns ? kYellow : kBold, warns ? "!" : "*");
  text_ += colour_ ? kBold : "";
  Wrap(text, 1);
  text_.insert(text_.size() - 1, colour_ ? kPlain : "");
}

void Screen::Support(std::string_view text, std::string_view unbroken) {
  text_ += ' ';
  Wrap(text, 1);
  if (unbroken.empty()) return;
  const std::string tail = os::KeepStart(os::TerminalSafe(unbroken), kColumns - 2);
  text_.pop_back();
  const size_t used = os::Columns(std::string_view(text_).substr(text_.rfind('\n') + 1));
  text_.append(used + 1 + os::Columns(tail) <= kColumns ? " " : "\n  ").append(tail).append("\n");
}

void Screen::Squeeze() {
  constexpr size_t kLeastRows = 3;
  const std::vector<Table> whole = tables_;
  const auto rows_of = [](const Table& table) { return table.row_starts.size(); };
  for (size_t lines = std::ranges::count(text_, '\n'); lines > kRows && !tables_.empty(); --lines) {
    Table& longest = *std::ranges::max_element(tables_, {}, rows_of);
    if (rows_of(longest) <= kLeastRows) break;
    longest.end = longest.row_starts.back();
    longest.row_starts.pop_back();
  }
  for (size_t i = tables_.size(); i-- > 0;)
    text_.erase(tables_[i].end, whole[i].end - tables_[i].end);
  tables_.clear();
}

void Screen::Styled(std::string_view style, std::string_view text) {
  text_.append(colour_ ? style : "").append(text).append(colour_ ? kPlain : "");
}

void Screen::Wrap(std::string_view text, size_t indent, bool in_list) {
  for (size_t used = indent; !text.empty();) {
    size_t length = text.find(' ');
    if (in_list) {
      const size_t item = EndOfItem(text);
      if (os::Columns(os::TerminalSafe(text.substr(0, item))) < kColumns - indent) length = item;
    }
    length = std::min(length, text.size());
    const std::string word =
        os::KeepEnd(os::TerminalSafe(text.substr(0, length)), kColumns - indent - 1);
    text.remove_prefix(std::min(length + 1, text.size()));
    if (used + 1 + os::Columns(word) > kColumns) {
      text_.append("\n").append(indent, ' ');
      used = indent;
    }
    text_.append(" ").append(word);
    used += 1 + os::Columns(word);
  }
  text_ += '\n';
}

bool StdoutTakesColour() {
  const char* const terminal = std::getenv("TERM");
  return isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

}  // namespace hotwick::cli
