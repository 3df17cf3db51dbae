#pragma once

#include <poll.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/top/command_streams.h"
#include "cli/top/keys.h"
#include "cli/top/model.h"
#include "cli/top/source.h"
#include "cli/top/terminal.h"

namespace hotwick::cli::top {

// The model on a terminal. Once it is closed, it joins a launched command to that terminal.
class View {
 public:
  View(std::unique_ptr<Terminal> terminal, std::optional<CommandStreams> streams, Source& source,
       Event event);

  // Adds what it waits for, and gives the most milliseconds to wait.
  int Watch(std::vector<pollfd>& watched) const;
  // Reads, writes and draws what it can without waiting.
  void Attend();
  void Take(Source::News news);

  void Redraw();
  // Restores the terminal until the next Attend.
  void StepAside();
  // For good. It leaves a snapshot behind, unless `rows` is 0, and the command's output.
  void Close(size_t rows = 0);
  bool closed() const { return closed_; }

  // Whether the terminal has taken all that there is.
  bool IsWritten() const;
  bool stalled() const { return terminal_->stalled(); }
  // On stderr, once it is closed.
  void TellWhatWasHidden() const;

 private:
  void ReadKeys();
  void Press(Key key);
  void Relay();

  std::unique_ptr<Terminal> terminal_;
  std::optional<CommandStreams> streams_;
  Source& source_;
  Event first_event_;
  Model model_;
  KeyDecoder decoder_;
  uint64_t typed_ns_ = 0;
  uint64_t drawn_ns_ = 0;
  std::vector<std::string> warnings_;
  bool stale_ = true;
  bool closed_ = false;
  bool drained_ = false;  // Of what the command wrote before it ended.
};

}  // namespace hotwick::cli::top
