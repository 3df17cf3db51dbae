#include "cli/top/view.h"

#include <algorithm>

#include "base/clock.h"
#include "cli/top/drawing.h"
#include "cli/top/snapshot.h"
#include "host/analysis/amounts.h"

namespace hotwick::cli::top {
namespace {

// How long the rest of a key's sequence may take.
constexpr int kSequenceMs = 50;
// No event tells that we are in the foreground again, or that a terminal has stalled.
constexpr int kLookMs = 500;
constexpr uint64_t kOutputPeriodNs = 200 * base::kNsPerMs;
constexpr size_t kMostWarnings = 8;

}  // namespace

View::View(std::unique_ptr<Terminal> terminal, std::optional<CommandStreams> streams,
           Source& source, Event event)
    : terminal_(std::move(terminal)),
      streams_(std::move(streams)),
      source_(source),
      first_event_(event),
      model_(event) {}

int View::Watch(std::vector<pollfd>& watched) const {
  const bool reads =
      terminal_->in_foreground() && (!closed_ || (streams_ && streams_->wants_input()));
  if (reads) watched.push_back({terminal_->fd(), POLLIN});
  if (terminal_->pending()) watched.push_back({terminal_->fd(), POLLOUT});
  if (streams_ && !(closed_ && terminal_->pending())) {
    watched.push_back({streams_->output_fd(), POLLIN});
  }
  return decoder_.unfinished() && !closed_ ? kSequenceMs : kLookMs;
}

void View::Attend() {
  terminal_->Offer();
  if (!closed_) {
    stale_ |= !terminal_->entered();
    terminal_->Enter();
    ReadKeys();
  }
  if (closed_) return Relay();
  if (streams_) streams_->Collect();
  stale_ |= model_.page() == Page::kOutput && base::MonotonicNs() > drawn_ns_ + kOutputPeriodNs;
  if (!stale_ || !terminal_->entered() || terminal_->pending()) return;
  const Picture picture =
      Draw(model_, terminal_->size(),
           streams_ ? std::optional<std::string_view>(streams_->held()) : std::nullopt);
  model_.LimitScroll(picture.most_scroll);
  terminal_->Show(picture.lines);
  stale_ = false;
  drawn_ns_ = base::MonotonicNs();
}

void View::ReadKeys() {
  const std::optional<std::string> typed = terminal_->Read();
  if (!typed) return Close();
  const uint64_t now_ns = base::MonotonicNs();
  if (!typed->empty()) typed_ns_ = now_ns;
  const bool late = now_ns >= typed_ns_ + kSequenceMs * base::kNsPerMs;
  for (const Key key : late ? decoder_.GiveUp() : decoder_.Add(*typed)) {
    if (!closed_) Press(key);
  }
}

void View::Press(Key key) {
  stale_ = true;
  if (key == kRedraw) return Redraw();
  const Event before = model_.query().event;
  model_.set_why_fixed(source_.WhyFixed());
  const Model::Request request = model_.Press(key, std::max<size_t>(terminal_->size().rows / 2, 1));
  if (request == Model::Request::kQuit) Close();
  if (request != Model::Request::kRecordEvent) return;
  const Event wanted = model_.query().event;
  if (const Status recording = source_.Record(wanted); !recording) {
    model_.Show(before);
    model_.Warn(
        fmt::format("Only -e {} can show that: {}", NameOf(wanted), recording.error().message));
  }
}

void View::Take(Source::News news) {
  stale_ |= news.window || !news.warnings.empty();
  if (news.window && !closed_) model_.Update(std::move(*news.window));
  if (news.refused) model_.Show(first_event_);
  model_.set_why_fixed(source_.WhyFixed());
  for (const std::string& warning : news.warnings) {
    model_.Warn(warning);
    if (warnings_.size() == kMostWarnings) warnings_.erase(warnings_.begin());
    if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(warning);
  }
}

void View::Redraw() {
  terminal_->Forget();
  stale_ = true;
}

void View::StepAside() {
  terminal_->Leave();
  terminal_->Settle();
}

void View::Close(size_t rows) {
  if (std::exchange(closed_, true)) return;
  terminal_->Leave();
  if (const auto& summary = model_.summary(); summary && rows != 0) {
    terminal_->Write(FormatSnapshot(*summary, model_.query(), rows, terminal_->size().columns));
    // One of them may say why it ended.
    warnings_ = model_.Notes();
  }
  // It comes last, since it may say why the command failed.
  if (streams_) {
    streams_->Collect();
    if (const uint64_t bytes = streams_->forgotten_bytes(); bytes != 0) {
      terminal_->Write(fmt::format("hotwick: the first {} of the command's output were not kept\n",
                                   analysis::FormatSize(bytes)));
    }
    terminal_->Write(streams_->TakeHeld());
  }
}

// From here on a slow terminal holds the command up, as it would without us.
void View::Relay() {
  if (!streams_) return;
  const bool reads = streams_->wants_input() && (terminal_->in_foreground() || terminal_->gone());
  streams_->Type(reads ? terminal_->Read() : std::optional<std::string>(""));
  if (terminal_->pending() || (drained_ && !source_.command_runs())) return;
  // What the command left in the background may write for ever, and is not waited for.
  drained_ = !source_.command_runs();
  streams_->Collect();
  terminal_->Write(streams_->TakeHeld());
}

bool View::IsWritten() const {
  return !terminal_->pending() && (!streams_ || source_.command_runs() || drained_);
}

void View::TellWhatWasHidden() const {
  for (const std::string& warning : warnings_) Tell(warning);
}

}  // namespace hotwick::cli::top
