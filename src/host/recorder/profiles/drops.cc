#include "host/recorder/profiles/drops.h"

#include <fmt/format.h>

#include <string_view>

namespace hotwick::recorder {
namespace {

constexpr std::string_view kStart = "Left out by the recorder, as malformed or over a limit: ";

// By reason.
constexpr std::array<std::string_view, Drops::kReasons> kThings = {
    "malformed events",
    "names and frames, which show as [unknown]",
    "files of symbols or lines",
    "records of threads",
    "names of virtual threads",
    "types of exceptions",
    "messages or stacks of exceptions",
    "records of wall time",
    "stacks of wall time",
    "parts of a crash",
    "notes",
    "batches that took too long to read"};

}  // namespace

Drops& Drops::operator+=(const Drops& other) {
  for (size_t reason = 0; reason < kReasons; ++reason) counts_[reason] += other.counts_[reason];
  return *this;
}

void Drops::UpdateNote(std::vector<std::string>& notes) const {
  std::string parts;
  for (size_t reason = 0; reason < kReasons; ++reason) {
    if (counts_[reason] == 0) continue;
    parts += fmt::format("{}{} {}", parts.empty() ? "" : "; ", counts_[reason], kThings[reason]);
  }
  if (parts.empty()) return;
  std::erase_if(notes, [](const std::string& note) { return note.starts_with(kStart); });
  notes.push_back(fmt::format("{}{}.", kStart, parts));
}

}  // namespace hotwick::recorder
