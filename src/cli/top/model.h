#pragma once

// What the view shows, and what each key does to that. It knows no terminal and no process.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/top/keys.h"
#include "cli/top/window.h"

namespace hotwick::cli::top {

enum class Page : uint8_t { kTables, kEvents, kHelp, kNotes, kOutput };
enum class Sort : uint8_t { kSelf, kTotal, kName };

struct Table {
  std::vector<Row> rows;  // Sorted, and only those that the search finds.
  std::string search;
  size_t selected = 0;
  // The selection stays on the first row until it is moved, and then goes wherever its row does.
  std::optional<Row> followed;
};

class Model {
 public:
  // What a key asks of others.
  enum class Request : uint8_t { kNothing, kQuit, kRecordEvent };

  explicit Model(Event event);

  void Update(Window window);
  // `page_rows` is how far Page Up and Page Down go.
  Request Press(Key key, size_t page_rows = 10);

  // Why no other event can be recorded; empty if any can.
  void set_why_fixed(std::string why) { why_fixed_ = std::move(why); }
  // Shows `event`, as soon as a window holds it.
  void Show(Event event);
  // It stands at the foot until the next key.
  void Say(std::string message) { message_ = std::move(message); }
  // The same, and it stays among the notes.
  void Warn(const std::string& warning);
  void LimitScroll(size_t most) { scroll_ = std::min(scroll_, most); }

  // None until a window holds the event.
  const std::optional<Summary>& summary() const { return summary_; }
  const Query& query() const { return query_; }
  const Table& methods() const { return methods_.back(); }
  const Table& threads() const { return threads_; }
  bool in_threads() const { return in_threads_; }
  Sort sort() const { return sort_; }
  bool paused() const { return paused_; }
  bool typing() const { return typing_; }
  Page page() const { return page_; }
  // The line of a page of text, or the index in kShownEvents.
  size_t scroll() const { return scroll_; }
  bool IsRecorded(Event event) const;
  const std::string& why_fixed() const { return why_fixed_; }
  const std::string& message() const { return message_; }
  // The processes' notes and our warnings, each once.
  std::vector<std::string> Notes() const;

 private:
  Table& focus() { return in_threads_ ? threads_ : methods_.back(); }
  void PressInTables(Key key, size_t page_rows);
  Request PressInPage(Key key, size_t page_rows);
  void Type(Key key);
  Request Choose(Event event);
  void Open();
  void GoBack();
  void SetPaused(bool paused);
  void Recount();
  void Arrange();

  std::optional<Window> window_;
  std::optional<Window> next_;  // The newest that came during a pause.
  Query query_;
  std::optional<Summary> summary_;
  std::vector<Table> methods_{1};  // One more for each of the query's callees.
  Table threads_;
  bool in_threads_ = false;
  Sort sort_ = Sort::kSelf;
  bool paused_ = false;
  bool typing_ = false;
  Page page_ = Page::kTables;
  size_t scroll_ = 0;
  std::string why_fixed_;
  std::string message_;
  std::vector<std::string> warnings_;
};

}  // namespace hotwick::cli::top
