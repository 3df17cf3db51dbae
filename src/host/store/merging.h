#pragma once

// What making one recording of many segments takes, from a folder or from a database.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "host/recording/assembler.h"

namespace hotwick::store {

// It holds as much as one file may.
bool IsFull(const recording::Assembler& assembler);

// Makes `all` say that it has the events of `part` too, at an interval that divides both.
void WidenSettings(const recording::Settings& part, recording::Settings& all);

// The segments that were found of one run.
struct RunSpan {
  uint64_t start_ns = UINT64_MAX;
  uint64_t end_ns = 0;
  uint32_t first = UINT32_MAX;  // Of their sequence.
  uint32_t last = 0;
  uint64_t segments = 0;
  uint64_t cut = 0;
};

// Sentences on what the runs of these processes lack. `interval_ns` is the one that is shown.
std::vector<std::string> NoteShortfalls(std::span<const std::vector<RunSpan>> processes,
                                        bool intervals_differ, uint64_t interval_ns);

// Unless it is empty, or is there already, or there are many.
void AddNote(const std::string& note, recording::Process& process);

}  // namespace hotwick::store
