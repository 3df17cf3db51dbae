#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace hotwick::recorder {

// Counts what the recorder has left out of one process's data, as malformed or beyond a cap.
class Drops {
 public:
  enum Reason : uint8_t {
    kMalformed,
    kDefinitions,
    kSymbolFiles,
    kThreads,
    kThreadNames,
    kExceptionTypes,
    kExceptionTexts,
    kWallRecords,
    kWallStacks,
    kCrashParts,
    kNotes,
    kUnread,
    kReasons,
  };

  void Add(Reason reason, uint64_t count = 1) { counts_.at(reason) += count; }
  Drops& operator+=(const Drops& other);
  uint64_t Of(Reason reason) const { return counts_.at(reason); }

  // Keeps one sentence on them up to date.
  void UpdateNote(std::vector<std::string>& notes) const;

 private:
  std::array<uint64_t, kReasons> counts_{};
};

}  // namespace hotwick::recorder
