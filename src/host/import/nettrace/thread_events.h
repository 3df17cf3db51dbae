#pragma once

// What one thread tells of itself, in order: allocations, throws, waits for locks and compilations.

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "host/import/builder.h"
#include "host/import/nettrace/code.h"
#include "host/import/nettrace/cursor.h"
#include "host/import/nettrace/event.h"
#include "host/import/nettrace/survey.h"

namespace hotwick::imports::nettrace {

class ThreadEvents {
 public:
  ThreadEvents(Builder& builder, Survey& survey, CodeMap& code)
      : builder_(builder), survey_(survey), code_(code) {}

  // Passes over the kinds that are not its own.
  void Add(const Event& event);
  void Finish();

  // Waits for locks that began, and whose end the trace does not have.
  uint64_t unended_waits() const { return unended_waits_; }

 private:
  struct Throw {
    recording::TimedEvent event;
    std::string type;
    std::string message;
  };
  // What a thread has begun. It is forgotten when events of the thread are dropped.
  struct Open {
    uint64_t dropped = 0;
    std::optional<recording::TimedEvent> wait;
    std::optional<Throw> thrown;
    std::optional<uint64_t> compiling_since_ns;
  };

  Open& OpenOn(const Event& event);
  recording::TimedEvent Begin(recording::EventKind kind, const Event& event);
  uint32_t StackWithType(const Event& event, const std::string& type);
  void OnAllocation(const Event& event);
  void OnThrow(const Event& event);
  void EndThrow(Open& open, std::string_view catcher);
  void OnCatch(const Event& event);
  void OnContentionStart(const Event& event);
  void OnContentionStop(const Event& event);
  void OnMethodLoad(const Event& event);
  void OnAssemblyLoad(const Event& event);
  void OnPoolAdjustment(const Event& event);

  Builder& builder_;
  Survey& survey_;
  CodeMap& code_;
  std::map<uint32_t, Open> open_;  // By the thread's index.
  uint64_t unended_waits_ = 0;
};

}  // namespace hotwick::imports::nettrace
