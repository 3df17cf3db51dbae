#pragma once

// The content of a trace's blocks: events, and the tables that they refer to.

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "host/import/nettrace/cursor.h"
#include "host/import/nettrace/event.h"

namespace hotwick::imports::nettrace {

// The numbers are those of version 6.
enum class Block : uint8_t {
  kEnd = 0,
  kTrace = 1,
  kEvents = 2,
  kMetadata = 3,
  kSequencePoint = 4,
  kStacks = 5,
  kThreads = 6,
  kEndedThreads = 7,
  kOther = 255,
};

class BlockReader {
 public:
  // Versions 4 and 5 are alike in all that is read.
  BlockReader(bool is_version_6, const Visitor& visit) : is_6_(is_version_6), visit_(visit) {}

  // Throws a Flaw, after it has read what came before that.
  void Read(Block block, std::string_view bytes);

  const Header& header() const { return header_; }
  uint64_t dropped() const { return dropped_; }
  // Of the first event that the visitor could not read.
  const std::optional<Flaw>& flaw() const { return flaw_; }
  // The event at which the visitor would not go on, or null.
  const char* stopped_at() const { return stopped_at_; }

 private:
  // An event as the file has it. A compressed one leaves out what it shares with the last.
  struct Row {
    uint32_t type = 0;
    uint32_t sequence = 0;
    uint64_t thread = 0;
    uint64_t writer = 0;
    uint32_t stack = 0;
    uint64_t ticks = 0;
    std::string_view payload;
  };
  struct Writer {
    uint32_t sequence = 0;
    uint64_t dropped = 0;
  };

  void ReadTrace(Cursor block);
  void ReadRows(Cursor block, void (BlockReader::*take)(const Row&));
  void ReadPlainRow(Cursor& block, Row& row) const;
  void ReadCompressedRow(Cursor& block, Row& row) const;
  void TakeEvent(const Row& row);
  void TakeMetadata(const Row& row);
  void ReadMetadata6(Cursor block);
  void ReadStacks(Cursor block);
  void ReadThreads(Cursor block);
  void ReadSequencePoint(Cursor block);
  void ReadEndedThreads(Cursor block);
  // Counts as dropped the writer's events up to `sequence` that were not seen.
  Writer& CatchUp(uint64_t id, uint32_t sequence, const Cursor& place);

  bool is_6_;
  const Visitor& visit_;
  Header header_;
  std::unordered_map<uint32_t, Kind> kinds_;
  std::unordered_map<uint32_t, std::string_view> stacks_;
  std::unordered_map<uint64_t, ThreadId> threads_;
  std::unordered_map<uint64_t, Writer> writers_;
  uint64_t dropped_ = 0;
  std::optional<Flaw> flaw_;
  const char* stopped_at_ = nullptr;
};

}  // namespace hotwick::imports::nettrace
