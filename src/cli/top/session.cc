#include "cli/top/session.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "cli/probe/outbox.h"
#include "cli/top/snapshot.h"
#include "cli/top/view.h"
#include "host/os/signal_reader.h"

namespace hotwick::cli::top {
namespace {

// As if the signal had not been caught. It returns when we are continued.
void Suspend(int signal) {
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, signal);
  raise(signal);
  sigprocmask(SIG_UNBLOCK, &stop, nullptr);
  sigprocmask(SIG_BLOCK, &stop, nullptr);
}

class Session {
 public:
  Session(const SessionPlan& plan, const os::SignalReader& signals)
      : plan_(plan), signals_(signals), source_(plan.source) {}

  int Run() {
    if (const Status started = Start(); !started) return ReportFailure(started.error());
    std::optional<int> code;
    for (;;) {
      if (view_) view_->Attend();
      out_.Offer();
      if (out_.closed() || (view_ && view_->closed())) Stop();
      const bool written = IsWritten();
      if (const auto& outcome = source_.outcome(); outcome && written && !code)
        code = Conclude(*outcome);
      if (code && written && !source_.command_runs()) break;
      Wait();
      TakeSignals();
      // A recorder that is still attaching ends by itself, once it finds us gone.
      if (end_signals_ > 2 && !source_.launched()) return kExitFailed;
      TakeNews();
    }
    return source_.command_code() != 0 ? source_.command_code() : *code;
  }

 private:
  Status Start() {
    auto terminal = plan_.json ? nullptr : Terminal::Open();
    std::optional<CommandStreams> streams;
    if (terminal && !plan_.command.empty()) {
      auto made = CommandStreams::Make();
      if (!made) return made.error();
      streams = std::move(*made);
    }
    Status started =
        plan_.command.empty() ? source_.Attach(plan_.pid) : source_.Launch(plan_.command, [&] {
          if (streams) streams->Adopt();
          sigprocmask(SIG_SETMASK, &signals_.original_mask(), nullptr);
        });
    if (streams) streams->CloseTheirs();
    if (started && terminal) {
      view_.emplace(std::move(terminal), std::move(streams), source_, plan_.source.events.front());
    }
    return started;
  }

  void Wait() const {
    std::vector<pollfd> watched{{signals_.fd(), POLLIN}};
    for (const int fd : source_.fds()) watched.push_back({fd, POLLIN});
    if (!out_.empty()) watched.push_back({STDOUT_FILENO, POLLOUT});
    const int timeout_ms = view_ ? view_->Watch(watched) : -1;
    poll(watched.data(), watched.size(), timeout_ms);
  }

  void TakeSignals() {
    while (const auto signal = signals_.Next()) TakeSignal(*signal);
    if (end_signals_ != 0) Stop();
  }

  void TakeSignal(os::SignalReader::Signal signal) {
    const int number = signal.number;
    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU) {
      if (view_) view_->StepAside();
      Suspend(number);
    } else if (number == SIGCONT) {
      // After SIGSTOP, a shell has set the terminal its own way.
      if (view_) view_->StepAside();
    } else if (number == SIGWINCH) {
      if (view_) view_->Redraw();
    } else {
      // A terminal signals its whole foreground group, but tells only the leader that it hung up.
      const bool hung_up = number == SIGHUP && getsid(0) == getpid();
      if (hung_up || !signal.from_terminal) source_.PassOn(number);
      const bool ends = number == SIGINT || number == SIGTERM || number == SIGHUP;
      if (ends || !source_.launched()) ++end_signals_;
    }
  }

  void Stop() {
    if (std::exchange(stopped_, true)) return;
    source_.Stop();
    if (view_) view_->Close();
  }

  void TakeNews() {
    Source::News news = source_.Read();
    ended_alone_ |= source_.outcome() && !stopped_;
    if (view_) {
      view_->Take(std::move(news));
      if (ended_alone_) view_->Close(plan_.rows);
      return;
    }
    for (const std::string& warning : news.warnings) Tell(warning);
    if (news.window) Print(*news.window);
  }

  void Print(const Window& window) {
    constexpr size_t kMostNotes = 100;
    for (const recording::Process& process : window.recording.processes) {
      for (const std::string& note : process.notes) {
        if (notes_.size() < kMostNotes && notes_.insert(note).second) Tell("note: " + note);
      }
    }
    // A slow reader misses windows, but never the last.
    const bool last = window.recording.integrity == recording::Integrity::kComplete;
    if (!out_.empty() && !last) return;
    for (const Event event : plan_.source.events) {
      const Query query{.event = event, .own_code = IsWait(event)};
      const Summary summary = Summarize(window, query);
      if (summary.range.length_ns() == 0) continue;
      out_.Add(plan_.json ? FormatSnapshotJson(summary, plan_.rows)
                          : FormatSnapshot(summary, query, plan_.rows));
    }
  }

  // After a signal, no reader is waited for.
  bool IsWritten() {
    if (view_) return view_->IsWritten() || (end_signals_ != 0 && view_->stalled());
    return out_.empty() || end_signals_ != 0;
  }

  int Conclude(const Status& outcome) {
    const OutputPaths& paths = plan_.source.job.paths;
    const Status written = outcome ? paths.WritePage() : outcome;
    // A terminal that takes nothing would hold us in the first message.
    if (view_ && view_->stalled()) return written ? kExitDone : kExitFailed;
    if (view_) view_->TellWhatWasHidden();
    if (!written) return ReportFailure(written.error());
    if (const Status out = out_.closed() ? out_.Drain() : Status{}; !out) {
      return ReportFailure(out.error());
    }
    if (ended_alone_ && !source_.launched() && !source_.time_is_up() && source_.AwaitTargetsEnd()) {
      Tell(fmt::format("process {} has ended", plan_.pid));
    }
    if (plan_.source.keeps_recording) Tell(paths.Describe());
    if (view_ && source_.command_runs() && end_signals_ == 0 &&
        (!ended_alone_ || source_.time_is_up())) {
      Tell("the command runs on, and has the terminal; Ctrl-C goes to it");
    }
    return kExitDone;
  }

  const SessionPlan& plan_;
  const os::SignalReader& signals_;
  Source source_;
  std::optional<View> view_;
  Outbox out_{STDOUT_FILENO};  // Without a view.
  std::set<std::string> notes_;
  int end_signals_ = 0;
  bool stopped_ = false;
  bool ended_alone_ = false;
};

}  // namespace

int RunSession(const SessionPlan& plan) {
  const auto signals = os::SignalReader::Catch({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2,
                                                SIGTSTP, SIGCONT, SIGWINCH, SIGTTIN, SIGTTOU});
  if (!signals) return ReportFailure(signals.error());
  return Session(plan, *signals).Run();
}

}  // namespace hotwick::cli::top
