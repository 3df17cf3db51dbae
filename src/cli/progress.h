#pragma once

// One line on stderr that tells what long work is at, with the bytes of host/os/progress.h. It
// shows only on a terminal, never with NO_COLOR, and only once the work has taken a moment.

#include <mutex>
#include <string_view>

namespace hotwick::cli {

// Begins a stage, such as "reading a.jfr". It lasts until the next one, or the program's end.
void ShowProgress(std::string_view stage);
void EndProgress();

// Erases the line, and keeps it away while the lock is held: for whoever writes to the terminal.
[[nodiscard]] std::unique_lock<std::mutex> HideProgress();

}  // namespace hotwick::cli
