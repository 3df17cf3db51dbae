#include "cli/top/drawing.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "cli/top/wording.h"
#include "host/os/text.h"

namespace hotwick::cli::top {
namespace {

using Lines = std::vector<Line>;

// With fewer rows, the table has the room.
constexpr size_t kRowsForHeader = 10;
constexpr size_t kRowsForBothTables = 18;
constexpr size_t kRowsForLost = 6;
constexpr size_t kRowsForFooter = 4;

constexpr auto kHelp = std::to_array<std::string_view>({
    "Up, Down, j, k   Move; also Page Up, Page Down, Home and End",
    "Enter, Right     Open a method's callers, or show one thread alone",
    "Esc, Left        Go back: from a search, from callers, from one thread",
    "Tab, t           Go between the methods and the threads",
    "s                Sort by self, by total or by name",
    "/                Search the table",
    "p, Space         Pause the view; the recording goes on",
    "e, 1 to 6        Switch event",
    "m                Count each sample on the program's own code",
    "i                In wall time, count idle threads too",
    "n                Show the notes, and all that was lost",
    "o                Show a launched command's output",
    "q                Quit; the target runs on",
    "",
    "Self is the share in a method itself, and Total includes what it calls.",
    "Among callers, both are the opened method's, under that caller.",
});

// In the order of kShownEvents.
constexpr std::array<std::string_view, kShownEvents.size()> kQuestions = {
    "What uses the CPU",    "Where threads are, running or not", "What is allocated",
    "Who waits for a lock", "What a wanted lock's holder does",  "What is thrown"};

void Wrap(std::string_view text, size_t columns, Lines& lines) {
  const std::string safe = os::TerminalSafe(text);
  std::string line;
  for (std::string_view rest = safe; !rest.empty();) {
    const std::string word(rest.substr(0, rest.find(' ')));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    if (!line.empty() && os::Columns(line + word) >= columns) {
      lines.push_back({std::exchange(line, " ")});
    }
    line += (line.empty() ? "" : " ") + word;
  }
  lines.push_back({line});
}

Line MarkRow(const std::string& text, bool selected) {
  return {(selected ? ">" : " ") + text, selected ? Style::kSelected : Style::kPlain};
}

std::string Matching(const Table& table) {
  return table.search.empty() ? "" : fmt::format(", matching '{}'", table.search);
}

// A heading and the page of rows that has the selection, in exactly `rows` lines.
template <typename Spell>
void AddTable(const std::string& heading, const Table& table, bool focused, size_t rows,
              const Spell& spell, Lines& lines) {
  const size_t end = lines.size() + rows;
  const size_t room = rows > 1 ? rows - 1 : rows;
  if (room == 0) return;
  const size_t first = table.selected / room * room;

  if (rows > 1) lines.push_back({" " + heading, Style::kHeading});
  for (size_t row = first; row < std::min(first + room, table.rows.size()); ++row) {
    lines.push_back(MarkRow(spell(table.rows[row]), focused && row == table.selected));
  }
  if (table.rows.empty()) lines.push_back({table.search.empty() ? "  (none)" : "  (no match)"});
  lines.resize(end);
}

Line DrawCaution(const Model& model, const Summary& summary) {
  if (summary.too_few_samples) return {"Warning: " + DescribeShortage(summary), Style::kWarning};
  const std::vector<std::string> notes = model.Notes();
  if (notes.empty()) return {};
  return {fmt::format("Note (n shows {}): {}", notes.size(), notes.front())};
}

// `size` is the screen's, and `rows` what is left of it.
Lines DrawTables(const Model& model, Size size, size_t rows) {
  const std::string paused = model.paused() ? "PAUSED  " : "";
  if (!model.summary()) {
    return {
        {fmt::format("{}{}: waiting for the first samples…", paused, NameOf(model.query().event)),
         Style::kHeading}};
  }
  const Summary& summary = *model.summary();
  const bool roomy = size.rows >= kRowsForHeader;
  const std::string few = !roomy && summary.too_few_samples ? "TOO FEW  " : "";
  Lines lines;
  if (roomy) lines.push_back({DescribeProcesses(summary, size.columns)});
  lines.push_back({paused + few + DescribeWindow(summary), Style::kHeading});
  if (size.rows >= kRowsForLost) lines.push_back({"Lost: " + DescribeLost(summary)});
  if (roomy) lines.push_back(DrawCaution(model, summary));

  const size_t room = rows - std::min(rows, lines.size());
  const size_t columns = size.columns - 1;
  const bool both = size.rows >= kRowsForBothTables;
  const size_t alone = model.in_threads() ? room : 0;
  const size_t thread_rows = both ? room / (model.in_threads() ? 2 : 3) : alone;
  const std::string_view order = model.sort() == Sort::kSelf    ? ", by self"
                                 : model.sort() == Sort::kTotal ? ", by total"
                                                                : ", by name";
  AddTable(
      MethodHeading(summary, model.query()).append(order) + Matching(model.methods()),
      model.methods(), !model.in_threads(), room - thread_rows - (both ? 1 : 0),
      [&](const Row& row) { return MethodLine(summary, row, columns); }, lines);
  if (both) lines.emplace_back();
  AddTable(
      ThreadHeading(summary, columns, Matching(model.threads())), model.threads(),
      model.in_threads(), thread_rows,
      [&](const Row& row) { return ThreadLine(summary, row, columns); }, lines);
  return lines;
}

Lines DrawEvents(const Model& model, size_t columns) {
  Lines lines;
  const bool fixed = !model.why_fixed().empty();
  for (size_t i = 0; i < kShownEvents.size(); ++i) {
    const Event event = kShownEvents.at(i);
    const std::string_view state = model.IsRecorded(event) ? "recorded" : fixed ? "needs -e" : "";
    lines.push_back(
        MarkRow(fmt::format("{}  {:<12}  {:<8}  {}", i + 1, NameOf(event), state, kQuestions.at(i)),
                i == model.scroll()));
  }
  lines.emplace_back();
  Wrap(fixed ? fmt::format("Only the events of -e can be shown: {}.", model.why_fixed())
             : "An event beyond those of -e is recorded only while it is shown. Going to or from "
               "one attaches again, and empties the window.",
       columns, lines);
  return lines;
}

Lines DrawNotes(const Model& model, size_t columns) {
  Lines lines;
  if (model.summary()) Wrap("Lost: " + DescribeLost(*model.summary()), columns, lines);
  for (const std::string& note : model.Notes()) Wrap("Note: " + note, columns, lines);
  return lines;
}

// The last `count` lines.
Lines DrawOutput(std::optional<std::string_view> output, size_t count) {
  constexpr size_t kLongestLine = 2000;
  if (!output) return {{"Only a launched command's output to this terminal is held here."}};
  if (output->empty()) return {{"The command has written nothing yet."}};
  Lines lines;
  for (std::string_view rest = *output; !rest.empty() && lines.size() < count;) {
    if (rest.ends_with('\n')) rest.remove_suffix(1);
    const std::string_view line = rest.substr(rest.rfind('\n') + 1);
    rest.remove_suffix(line.size());
    std::string text(
        line.substr(0, std::min(line.size() - (line.ends_with('\r') ? 1 : 0), kLongestLine)));
    std::ranges::replace(text, '\t', ' ');
    lines.push_back({std::move(text)});
  }
  std::ranges::reverse(lines);
  return lines;
}

Picture DrawPage(const Model& model, size_t columns, size_t rows,
                 std::optional<std::string_view> output) {
  constexpr auto kTitles =
      std::to_array<std::string_view>({"", "Events", "Keys", "Notes", "The command's output"});
  const Page page = model.page();
  const size_t room = std::max<size_t>(rows, 2) - 1;
  Lines text;
  if (page == Page::kEvents) text = DrawEvents(model, columns);
  if (page == Page::kNotes) text = DrawNotes(model, columns);
  if (page == Page::kOutput) text = DrawOutput(output, model.scroll() + room);
  if (page == Page::kHelp) {
    for (const std::string_view line : kHelp) text.push_back({std::string(line)});
  }
  const size_t hidden = text.size() - std::min(text.size(), room);
  const size_t first = page == Page::kEvents   ? model.scroll() / room * room
                       : page == Page::kOutput ? 0
                                               : std::min(model.scroll(), hidden);
  text.erase(text.begin(), text.begin() + static_cast<ptrdiff_t>(first));
  if (rows > 1) {
    text.insert(text.begin(),
                {std::string(kTitles.at(static_cast<size_t>(page))), Style::kHeading});
  }
  return {text, page == Page::kEvents ? SIZE_MAX : hidden};
}

Line DrawFooter(const Model& model, size_t columns, bool has_output) {
  if (model.typing()) {
    return {"Search: " + (model.in_threads() ? model.threads() : model.methods()).search + "_"};
  }

  if (model.page() == Page::kEvents) return {"Enter switch  Esc back  q quit"};
  if (model.page() != Page::kTables) return {"Esc back  q quit"};
  const Query& query = model.query();
  const bool narrowed = query.thread || !query.callees.empty() || !model.methods().search.empty();
  std::string text = "q quit  ? help";
  for (const std::string_view key :
       {narrowed ? "Esc back" : "", model.in_threads() ? "Enter filter" : "Enter callers",
        "e event", "s sort", model.paused() ? "p resume" : "p pause",
        model.in_threads() ? "Tab methods" : "Tab threads", "/ search",
        has_output ? "o output" : "", query.own_code ? "m all code" : "m own code"}) {
    if (!key.empty() && text.size() + 2 + key.size() <= columns) text.append("  ").append(key);
  }
  return {text};
}

}  // namespace

Picture Draw(const Model& model, Size size, std::optional<std::string_view> output) {
  if (size.columns == 0 || size.rows == 0) return {};
  Lines footer;
  if (!model.message().empty() && !model.typing()) {
    Wrap(model.message(), size.columns, footer);
    footer.resize(std::min(footer.size(), size.rows / kRowsForFooter));
    for (Line& line : footer) line.style = Style::kWarning;
  } else if (size.rows >= kRowsForFooter || model.typing()) {
    footer.push_back(DrawFooter(model, size.columns, output.has_value()));
  }
  const size_t rows = size.rows - footer.size();
  Picture picture = model.page() == Page::kTables ? Picture{DrawTables(model, size, rows)}
                                                  : DrawPage(model, size.columns, rows, output);
  picture.lines.resize(rows);
  picture.lines.insert(picture.lines.end(), footer.begin(), footer.end());
  for (Line& line : picture.lines) {
    line.text = os::KeepStart(os::TerminalSafe(line.text), size.columns);
  }
  return picture;
}

}  // namespace hotwick::cli::top
