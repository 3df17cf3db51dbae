#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "host/recorder/crashes/deaths.h"
#include "host/recorder/crashes/last_words.h"
#include "host/recorder/profiles/drops.h"
#include "host/recorder/profiles/frame_catalog.h"
#include "host/recorder/profiles/thread_catalog.h"
#include "host/recording/writer.h"
#include "wire/crash_records.h"
#include "wire/event_records.h"
#include "wire/ring.h"

namespace hotwick::recorder {

// Gathers what one agent tells of its process's crash. Any part may be missing.
class CrashProfile {
 public:
  CrashProfile(recording::Writer& writer, FrameCatalog& catalog, ThreadCatalog& threads)
      : writer_(writer), catalog_(catalog), threads_(threads) {}

  void Hear(const wire::Dying& message);
  // False for a record that is no part of a crash.
  bool Add(const wire::RecordView& record);

  // Writes the other threads, and returns the crash, if there was one.
  std::optional<Crash> Finish();
  void ListInUse(recording::InUse& in_use) const;
  const Drops& drops() const { return drops_; }

 private:
  struct Begun {
    uint64_t time_ns;
    uint32_t tid;
    uint32_t thread;
    int signal;
  };
  struct OtherThread {
    uint64_t doing;
    Stack stack;
  };

  void AddPart(const wire::CrashRecord& record, std::string_view tail);
  void AddWords(const wire::Dying& message);
  void AddLibrary(std::string_view tail);
  void AddThread(const wire::EventRecord& record, std::string_view tail);
  void WriteThreads(uint64_t time_ns);
  // Fills in the name and the stack, and returns the cause.
  std::string_view Explain(const LastWords& words, bool has_signal, Crash& crash) const;
  std::string_view WhatIsMissing() const;
  Stack UpToManagedCode(bool at_throw) const;

  recording::Writer& writer_;
  FrameCatalog& catalog_;
  ThreadCatalog& threads_;
  std::map<uint32_t, std::string> printed_;  // By the target's tid.
  std::optional<Begun> begun_;
  std::optional<Stack> stack_;
  std::optional<wire::CrashSignal> signal_;
  Stack signal_stack_;
  std::optional<LastWords> exception_;
  std::string libraries_;                   // JSON elements.
  std::map<uint32_t, OtherThread> others_;  // By index.
  size_t other_frames_ = 0;
  Drops drops_;
};

}  // namespace hotwick::recorder
