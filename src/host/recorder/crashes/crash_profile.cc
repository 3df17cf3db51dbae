#include "host/recorder/crashes/crash_profile.h"

#include <algorithm>
#include <climits>
#include <csignal>
#include <cstring>

#include "base/clock.h"
#include "host/recorder/crashes/crash_details.h"
#include "host/recorder/crashes/exit_status.h"
#include "host/recorder/profiles/wait_states.h"

namespace hotwick::recorder {
namespace {

using Kind = LastWords::Kind;
using Part = wire::CrashRecord::Part;
using Stage = wire::Dying::Stage;

// The agent sends less, but is not trusted.
constexpr size_t kMaxSpeakers = 16;
constexpr size_t kMaxPrintedBytes = 32 << 10;
constexpr size_t kMaxLibraryBytes = 512 << 10;
constexpr size_t kMaxOtherFrames = 16 << 20;

template <typename Struct>
std::optional<Struct> Front(std::string_view bytes) {
  if (bytes.size() < sizeof(Struct)) return std::nullopt;
  Struct value;
  std::memcpy(&value, bytes.data(), sizeof(value));
  return value;
}

}  // namespace

void CrashProfile::Hear(const wire::Dying& message) {
  if (message.stage == Stage::kBegun && !begun_) {
    const uint64_t now_ns = base::UnixNs();
    begun_ = {now_ns, message.tid, threads_.IndexOf(message.tid, now_ns), message.signal};
  } else if (message.stage == Stage::kFalseAlarm && begun_ && begun_->tid == message.tid) {
    begun_.reset();
  } else if (message.stage == Stage::kWords) {
    AddWords(message);
  }
}

void CrashProfile::AddWords(const wire::Dying& message) {
  if ((printed_.size() >= kMaxSpeakers && !printed_.contains(message.tid)) ||
      printed_[message.tid].size() >= kMaxPrintedBytes) {
    return drops_.Add(Drops::kCrashParts);
  }
  printed_[message.tid] += message.words.view();
}

bool CrashProfile::Add(const wire::RecordView& record) {
  if (const auto part = record.As<wire::CrashRecord>()) {
    AddPart(*part, record.TailOf(*part));
    return true;
  }
  const auto event = record.As<wire::EventRecord>();
  if (!event || event->kind != wire::EventKind::kThreadAtCrash || event->dropped != 0) return false;
  AddThread(*event, record.TailOf(*event));
  return true;
}

void CrashProfile::AddPart(const wire::CrashRecord& record, std::string_view tail) {
  const auto stack = [&] {
    return tail.empty() ? Stack{} : catalog_.StackOf(tail, record.truncated != 0);
  };
  switch (record.part) {
    case Part::kStack:
      stack_ = stack();
      return;
    case Part::kSignal:
      signal_ = Front<wire::CrashSignal>(tail);
      if (signal_ && (signal_->number <= 0 || signal_->number >= NSIG)) signal_.reset();
      return;
    case Part::kSignalStack:
      signal_stack_ = stack();
      return;
    case Part::kLibrary:
      return AddLibrary(tail);
    case Part::kExceptionType:
      exception_ = {Kind::kException, std::string(tail)};
      return;
    case Part::kExceptionMessage:
      if (exception_) exception_->message = tail;
      return;
  }
}

void CrashProfile::AddLibrary(std::string_view tail) {
  const auto library = Front<wire::CrashLibrary>(tail);
  if (!library) return;
  tail.remove_prefix(sizeof(*library));
  if (library->build_id_size > tail.size()) return;
  const std::string element = LibraryElement(*library, tail.substr(0, library->build_id_size),
                                             tail.substr(library->build_id_size));
  if (libraries_.size() + element.size() > kMaxLibraryBytes) return drops_.Add(Drops::kCrashParts);
  libraries_.append(libraries_.empty() ? "" : ",").append(element);
}

void CrashProfile::AddThread(const wire::EventRecord& record, std::string_view tail) {
  if (others_.size() >= ThreadTable::kMaxThreads) return drops_.Add(Drops::kCrashParts);
  const auto [entry, added] = others_.try_emplace(threads_.IndexOf(record.tid, record.time_ns),
                                                  OtherThread{record.numbers[0]});
  if (tail.empty()) return;
  if (other_frames_ > kMaxOtherFrames) return drops_.Add(Drops::kCrashParts);
  entry->second = {record.numbers[0], catalog_.StackOf(tail, record.truncated != 0)};
  other_frames_ += entry->second.stack.size();
}

void CrashProfile::WriteThreads(uint64_t time_ns) {
  for (const auto& [thread, other] : others_) {
    recording::EventTexts texts;
    if (other.doing == wire::kRunningAtCrash) {
      texts[0] = "running";
    } else if (other.doing != wire::kNotKnown) {
      const auto call = static_cast<int32_t>(other.doing);
      texts = {StateOfWait(call, other.stack, writer_), NameOfSystemCall(call)};
    }
    writer_.AddEvent(
        {.kind = wire::EventKind::kThreadAtCrash, .time_ns = time_ns, .thread = thread}, texts,
        other.stack);
  }
}

// What the runtime does about the program's last act is no part of that act.
Stack CrashProfile::UpToManagedCode(bool at_throw) const {
  Stack stack = stack_.value_or(Stack{});
  if (std::ranges::any_of(stack, [&](uint32_t frame) {
        return writer_.KindOf(frame) == recording::FrameKind::kManaged;
      })) {
    catalog_.CutCallback(stack);
    if (at_throw) catalog_.CutDispatch(stack);
  }
  return stack;
}

std::string_view CrashProfile::Explain(const LastWords& words, bool has_signal,
                                       Crash& crash) const {
  crash.name = words.name;
  crash.stack = has_signal ? signal_stack_ : stack_.value_or(Stack{});
  if (words.kind == Kind::kException || words.kind == Kind::kFailFast) {
    // Where the JVM itself has failed, its own frames are the ones that tell.
    const bool thrown = words.kind == Kind::kException;
    if (thrown || words.name == "FailFast") crash.stack = UpToManagedCode(thrown);
    return thrown ? "unhandled_exception" : "fail_fast";
  }
  if (words.kind == Kind::kStackOverflow || (has_signal && IsStackOverflow(*signal_))) {
    crash.name = "stack overflow";
    return "stack_overflow";
  }
  if (crash.signal != wire::kNotKnown) {
    crash.name = SignalName(static_cast<int>(crash.signal));
    const bool was_sent = has_signal && signal_->sent_by_itself == 0;
    return crash.signal == SIGABRT && !was_sent ? "abort" : "signal";
  }
  if (!crash.name.empty()) return "signal";
  crash.name = "fatal error";
  return "fail_fast";
}

std::string_view CrashProfile::WhatIsMissing() const {
  if (!stack_) return "The agent could not walk the stacks before the process ended.";
  if (!stack_->empty() || !exception_) return {};
  return "The exception has no stack trace, or the heap had no room to spell it out.";
}

std::optional<Crash> CrashProfile::Finish() {
  if (!begun_) return std::nullopt;
  WriteThreads(begun_->time_ns);
  const LastWords words = exception_ ? *exception_ : ReadLastWords(printed_[begun_->tid]);
  // A `catch` of .NET's runs on top of the signal that it handles, and may fail there.
  const bool has_signal = signal_ && words.kind != Kind::kException &&
                          (words.kind != Kind::kFailFast || signal_->number == SIGABRT);
  Crash crash{.time_ns = begun_->time_ns, .thread = begun_->thread};
  crash.message = words.message.substr(0, wire::kMaxEventTextBytes);
  const int signal = has_signal ? signal_->number : begun_->signal;
  crash.signal = signal > 0 && signal < NSIG ? signal : wire::kNotKnown;

  std::string members = TextMember("cause", Explain(words, has_signal, crash));
  if (has_signal) members += SignalMembers(*signal_);
  members += TextMember("error_file", words.error_file.substr(0, PATH_MAX));
  if (!libraries_.empty()) members += fmt::format(R"(,"libraries":[{}])", libraries_);
  // It has inner exceptions, and the first throw of one that was thrown again.
  if (words.kind == Kind::kException) members += TextMember("printed", printed_[begun_->tid]);
  members += TextMember("missing", WhatIsMissing());
  crash.details = fmt::format("{{{}}}", members.substr(1));
  return crash;
}

}  // namespace hotwick::recorder
