#include "cli/views/screen.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>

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

void Screen::Gap() {
  gaps_.push_back(text_.size());
  text_ += '\n';
}

void Screen::Paragraph(std::string_view label, std::string_view text) {
  Styled(kBold, std::string(label) + ":");
  Wrap(text, label.size() + 1);
}

void Screen::Note(std::string_view text) {
  const size_t start = text_.size();
  Paragraph("Note", text);
  notes_.emplace_back(start, text_.size());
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
  const size_t used = os::Columns(text_.substr(text_.rfind('\n') + 1));
  text_.append(used + 1 + os::Columns(tail) <= kColumns ? " " : "\n  ").append(tail).append("\n");
}

void Screen::Squeeze() {
  constexpr size_t kLeastRows = 2;
  const auto rows_of = [](const Table& table) { return table.row_starts.size(); };
  size_t spare_rows = 0;
  for (const Table& table : tables_)
    spare_rows += rows_of(table) - std::min(rows_of(table), kLeastRows);
  auto lines = static_cast<size_t>(std::ranges::count(text_, '\n'));

  std::map<size_t, size_t, std::greater<>> cuts;  // Their ends by their starts, the last first.
  if (lines - spare_rows > kRows) {
    for (size_t i = 1; i < gaps_.size(); ++i, --lines) cuts[gaps_[i]] = gaps_[i] + 1;
  }
  for (; lines > kRows && spare_rows != 0; --lines, --spare_rows) {
    Table& longest = *std::ranges::max_element(tables_, {}, rows_of);
    cuts[longest.row_starts.back()] = longest.end;
    longest.end = longest.row_starts.back();
    longest.row_starts.pop_back();
  }
  // One line takes the place of the notes that go.
  size_t folded = 0;
  for (; lines + (folded != 0 ? 1 : 0) > kRows && folded + 1 < notes_.size(); ++folded) {
    const auto [start, end] = notes_[notes_.size() - 1 - folded];
    lines -= std::ranges::count(text_.substr(start, end - start), '\n');
    cuts[start] = end;
  }
  for (const auto& [start, end] : cuts) {
    const bool tells = folded != 0 && start == notes_.back().first;
    text_.replace(start, end - start,
                  tells ? fmt::format("Note: {} more; report --json has them all.\n", folded) : "");
  }
  notes_.clear();
  tables_.clear();
  gaps_.clear();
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
