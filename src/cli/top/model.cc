#include "cli/top/model.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "host/analysis/tally.h"

namespace hotwick::cli::top {
namespace {

constexpr size_t kMostWarnings = 32;
constexpr size_t kLongestSearch = 200;
constexpr size_t kFar = 1 << 30;

// Where a key that moves takes `at`, with `last` as the end.
std::optional<size_t> Move(Key key, size_t at, size_t last, size_t page_rows) {
  const size_t step = key == kPageUp || key == kPageDown ? page_rows : 1;
  if (key == kUp || key == 'k' || key == kPageUp) return at - std::min(at, step);
  if (key == kDown || key == 'j' || key == kPageDown) return std::min(at + step, last);
  if (key == kHome || key == 'g') return 0;
  if (key == kEnd || key == 'G') return last;
  return std::nullopt;
}

bool Contains(std::string_view name, std::string_view text) {
  const auto same = [](uint8_t a, uint8_t b) { return std::tolower(a) == std::tolower(b); };
  return text.empty() ||
         std::search(name.begin(), name.end(), text.begin(), text.end(), same) != name.end();
}

void Fill(const std::vector<Row>& rows, Sort sort, Table& table) {
  table.rows.clear();
  for (const Row& row : rows) {
    if (Contains(row.name, table.search)) table.rows.push_back(row);
  }
  if (sort == Sort::kTotal) analysis::SortDown(table.rows, &Row::total);
  if (sort == Sort::kName) std::ranges::stable_sort(table.rows, {}, &Row::name);
  const auto found = std::ranges::find_if(
      table.rows, [&](const Row& row) { return table.followed && table.followed->Is(row); });
  if (found != table.rows.end()) table.selected = found - table.rows.begin();
  table.selected = std::min(table.selected, std::max<size_t>(table.rows.size(), 1) - 1);
}

void Search(std::string text, Table& table) { table = {.search = std::move(text)}; }

std::optional<Page> PageOf(Key key) {
  if (key == 'e') return Page::kEvents;
  if (key == '?' || key == 'h') return Page::kHelp;
  if (key == 'n') return Page::kNotes;
  if (key == 'o') return Page::kOutput;
  return std::nullopt;
}

bool GoesBack(Key key) { return key == kEscape || key == kLeft || key == kBackspace; }

}  // namespace

Model::Model(Event event) { Show(event); }

void Model::Update(Window window) {
  (paused_ ? next_ : window_) = std::move(window);
  if (!paused_) Recount();
}

Model::Request Model::Press(Key key, size_t page_rows) {
  message_.clear();
  if (typing_) {
    Type(key);
  } else if (key == 'q') {
    return Request::kQuit;
  } else if (const auto page = PageOf(key)) {
    page_ = page_ == page ? Page::kTables : *page;
    const size_t shown = std::ranges::find(kShownEvents, query_.event) - kShownEvents.begin();
    scroll_ = page_ == Page::kEvents ? shown : 0;
  } else if (key >= '1' && key < '1' + std::ssize(kShownEvents)) {
    return Choose(kShownEvents.at(key - '1'));
  } else if (page_ != Page::kTables) {
    return PressInPage(key, page_rows);
  } else {
    PressInTables(key, page_rows);
  }
  return Request::kNothing;
}

void Model::PressInTables(Key key, size_t page_rows) {
  Table& table = focus();
  if (const auto row = Move(key, table.selected, table.rows.size() - 1, page_rows)) {
    if (table.rows.empty()) return;
    table.selected = *row;
    table.followed = *row == 0 ? std::nullopt : std::optional(table.rows[*row]);
  } else if (key == kEnter || key == kRight || key == 'c') {
    Open();
  } else if (GoesBack(key)) {
    GoBack();
  } else if (key == kTab || key == 't') {
    in_threads_ = !in_threads_;
  } else if (key == 's') {
    sort_ = sort_ == Sort::kSelf ? Sort::kTotal : sort_ == Sort::kTotal ? Sort::kName : Sort::kSelf;
    Arrange();
  } else if (key == 'p' || key == ' ') {
    SetPaused(!paused_);
  } else if (key == '/') {
    typing_ = true;
    Search("", table);
    Arrange();
  } else if (key == 'm') {
    query_.own_code = !query_.own_code;
    Recount();
  } else if (key == 'i' && query_.event == Event::kWall) {
    query_.idle = !query_.idle;
    Recount();
  }
}

Model::Request Model::PressInPage(Key key, size_t page_rows) {
  const bool chooses = page_ == Page::kEvents;
  const size_t last = chooses ? kShownEvents.size() - 1 : kFar;
  // The output's lines are counted from its end, where it grows.
  const auto flip = [&](size_t line) { return page_ == Page::kOutput ? last - line : line; };
  if (const auto line = Move(key, flip(scroll_), last, page_rows)) {
    scroll_ = flip(*line);
  } else if (chooses && (key == kEnter || key == kRight)) {
    return Choose(kShownEvents.at(scroll_));
  } else if (GoesBack(key) || key == kEnter) {
    page_ = Page::kTables;
  }
  return Request::kNothing;
}

void Model::Type(Key key) {
  std::string text = focus().search;
  if (key == kEscape) {
    text.clear();
  } else if (key == kBackspace) {
    while (!text.empty() && (text.back() & 0xc0) == 0x80) text.pop_back();
    if (!text.empty()) text.pop_back();
  } else if (key >= ' ' && key < kUp && text.size() < kLongestSearch) {
    text += static_cast<char>(key);
  }
  typing_ = key != kEscape && key != kEnter && key < kUp;
  Search(std::move(text), focus());
  Arrange();
}

Model::Request Model::Choose(Event event) {
  if (!IsRecorded(event) && !why_fixed_.empty()) {
    Say(fmt::format("Add -e {}: {}.", NameOf(event), why_fixed_));
    return Request::kNothing;
  }
  page_ = Page::kTables;
  if (event == query_.event) return Request::kNothing;
  if (paused_ && !(window_ && window_->Holds(event))) SetPaused(false);
  Show(event);
  return Request::kRecordEvent;
}

void Model::Show(Event event) {
  query_ = {.event = event, .thread = query_.thread, .own_code = IsWait(event)};
  methods_.assign(1, {});
  Recount();
}

void Model::Open() {
  Table& table = focus();
  if (table.rows.empty()) return;
  const Row row = table.rows[table.selected];
  if (!in_threads_ && row.name == kNoCaller) return;
  table.followed = row;
  if (in_threads_) {
    const bool again = query_.thread && query_.thread->Is(row);
    query_.thread = again ? std::nullopt : std::optional(row);
    in_threads_ = false;
  } else {
    query_.callees.push_back(row);
    methods_.emplace_back();
  }
  Recount();
}

void Model::GoBack() {
  if (!focus().search.empty()) {
    focus().search.clear();
  } else if (!in_threads_ && !query_.callees.empty()) {
    query_.callees.pop_back();
    methods_.pop_back();
  } else {
    query_.thread.reset();
  }
  Recount();
}

void Model::SetPaused(bool paused) {
  paused_ = paused;
  if (!paused_ && next_) Update(*std::exchange(next_, std::nullopt));
}

void Model::Recount() {
  summary_.reset();
  if (window_ && window_->Holds(query_.event)) summary_ = Summarize(*window_, query_);
  Arrange();
}

void Model::Arrange() {
  const std::vector<Row> none;
  Fill(summary_ ? summary_->methods : none, sort_, methods_.back());
  Fill(summary_ ? summary_->threads : none, sort_, threads_);
}

bool Model::IsRecorded(Event event) const {
  const std::optional<Window>& newest = next_ ? next_ : window_;
  return newest ? newest->Holds(event) : event == query_.event;
}

void Model::Warn(const std::string& warning) {
  Say(warning);
  if (warnings_.size() == kMostWarnings) warnings_.erase(warnings_.begin());
  warnings_.push_back(warning);
}

std::vector<std::string> Model::Notes() const {
  std::vector<std::string> notes;
  const auto add = [&](const std::vector<std::string>& more) {
    for (const std::string& note : more) {
      if (std::ranges::count(notes, note) == 0) notes.push_back(note);
    }
  };
  add(warnings_);
  if (!window_) return notes;
  for (const recording::Process& process : window_->recording.processes) add(process.notes);
  return notes;
}

}  // namespace hotwick::cli::top
