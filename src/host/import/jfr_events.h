#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "host/import/builder.h"
#include "host/import/jfr_chunk.h"
#include "host/import/jfr_names.h"
#include "host/import/jfr_notes.h"
#include "host/import/jfr_scale.h"
#include "host/import/jfr_survey.h"

namespace hotwick::imports::jfr {

// What lasts from one chunk to the next.
struct Import {
  explicit Import(const std::string& name) : builder(name) {}

  Builder builder;
  Scale scale{builder.recording()};
  Sampling sampling;
  Gaps gaps;
  std::vector<uint64_t> running_ns;  // By thread: sampled, and not yet in a wall event.
  uint64_t running_events = 0;
};

// Adds one chunk's events to the recording. docs/jfr.md says what each becomes.
class EventReader {
 public:
  EventReader(Chunk& chunk, const Survey& survey, uint32_t process, Import& import);

  void ReadAll();

 private:
  // These return whether the event is shown.
  bool Read(Kind kind, const Record& event);
  bool ReadExecution(const Record& event);
  bool ReadWall(const Record& event);
  bool ReadWait(const Record& event, std::string_view state);
  bool ReadPark(const Record& event);
  bool ReadLock(const Record& event, std::string_view type);
  bool ReadAllocation(const Record& event, uint64_t weight);
  bool ReadException(const Record& event);
  bool ReadRuntime(Kind kind, const Record& event);

  void ReadCpuTime(const Record& event);
  void ReadLostSamples(const Record& event);
  void ReadGc(const Record& event);
  void ReadCompilation(const Record& event);
  void AddRunning(const recording::CpuSample& sample, uint64_t period_ns);
  void AddWall(recording::TimedEvent wall, std::string_view state);
  void AddCounter(const Record& event, std::string_view name, uint64_t value);
  // With its time, its duration and its thread.
  recording::TimedEvent Begin(recording::EventKind kind, const Record& event);
  void Add(const recording::TimedEvent& event, const recording::EventTexts& texts);

  Chunk& chunk_;
  const Survey& survey_;
  uint32_t process_;
  Import& import_;
  Builder& builder_ = import_.builder;
  const Sampling& sampling_ = import_.sampling;
  Names names_{chunk_, process_, builder_};
  bool by_cpu_time_;
  bool jdk_wall_ = false;
};

}  // namespace hotwick::imports::jfr
