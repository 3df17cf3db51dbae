#pragma once

// Writes what one agent tells of generated code to perf's files. The agent is not trusted: a piece
// that is malformed or past a cap is counted as lost.

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "host/os/result.h"
#include "host/recorder/codemap/code_ranges.h"
#include "host/recorder/codemap/perf_places.h"
#include "host/recording/model.h"
#include "wire/code_records.h"
#include "wire/ring.h"

namespace hotwick::recorder {

struct CodeCounts {
  std::array<uint64_t, wire::kCodeKinds> pieces{};  // By kind.
  uint64_t with_lines = 0;
  uint64_t reused = 0;  // Methods that took addresses which had another name.
  // What is missing from the files.
  uint64_t unnamed = 0;
  uint64_t missed = 0;  // Freed before it was named.
  uint64_t dropped = 0;

  uint64_t Of(wire::CodeKind kind) const { return pieces[static_cast<size_t>(kind)]; }
};

class CodeSink {
 public:
  // `on_current` is called once, when the files first hold all that is there.
  CodeSink(const attach::Target& target, PerfPlaces places, bool follow,
           std::function<void()> on_current);

  // Of wire::Start.
  uint64_t features() const { return wire::kMapCode | (places_.jitdump ? wire::kMapLines : 0); }
  // Sends what follows Start. No file is changed before this, so a refusal leaves the old ones.
  Status Begin(int socket);
  // The agent has mapped the jitdump.
  void OnRunning();
  // Each of the agent's frames, in the order of their ids.
  void Define(const recording::Frame& frame);
  // False for a record that is not about code.
  bool Add(const wire::RecordView& record);
  // Writes the rest. The error is the first of any file.
  Status Finish();

  bool wants_end() const { return failure_ || (current_ && !follow_); }
  bool has_listed() const { return look_.looks >= kLooksToList; }
  CodeCounts counts() const;
  const PerfPlaces& places() const { return places_; }
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  // A runtime's mapper may need a second look to be sure of what it has seen.
  static constexpr uint32_t kLooksToList = 2;

  struct Place {
    std::string_view name;  // Empty for a frame without one.
    std::string_view file;
    uint32_t line;
  };

  std::string_view Keep(std::string text);
  const Place* PlaceOf(wire::FrameId id) const;
  void AddPart(const wire::CodeRecord& record, std::string_view tail);
  void AddNote(std::string_view sentence);
  void AddPiece(const wire::CodeRecord& record);
  void AddToJitdump(const wire::CodeRecord& record, std::string_view name, uint64_t time_ns);
  uint64_t PerfTimeOf(uint64_t unix_ns) const;
  void FlushJitdump();
  void FlushMaps(bool last);
  void Check(const Status& written);

  const uint32_t own_pid_;
  const bool is_java_;
  const bool follow_;
  PerfPlaces places_;
  std::function<void()> on_current_;
  bool current_ = false;
  std::optional<Error> failure_;
  std::vector<std::string> notes_;
  uint64_t notes_left_out_ = 0;

  std::unordered_set<std::string> texts_;
  size_t text_bytes_ = 0;
  std::vector<Place> frames_;  // By id less one.
  std::string code_;           // Of the piece that is arriving.
  std::vector<wire::CodeLine> lines_;
  wire::CodeLookRecord look_{};
  CodeCounts counts_;

  CodeRanges ranges_;
  std::string map_tail_;
  bool map_is_stale_ = true;
  uint64_t next_rewrite_ns_ = 0;
  std::string jitdump_tail_;
  uint64_t jitdump_bytes_ = 0;
  uint64_t loads_ = 0;
  uint64_t running_ns_ = 0;
};

}  // namespace hotwick::recorder
