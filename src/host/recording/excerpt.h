#pragma once

// A file made of the later segments of a recording, between a head and a tail that make it whole.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "host/os/result.h"
#include "host/recording/recording.h"

namespace hotwick::recording {

// How the note begins that each process has which was recorded for longer than its file tells.
inline constexpr std::string_view kExcerptNote = "The flight recorder kept only";

bool HasLostItsStart(const Process& process);

// With the totals that it has gained since they were `cpu_ns` and `dropped`.
Process ProcessSince(Process process, uint64_t cpu_ns,
                     const std::map<std::string, uint64_t>& dropped);

struct Excerpt {
  struct Part {
    Process process;                  // Its totals are those since `start_ns`.
    uint32_t collections_before = 0;  // Those that had finished by then.
  };
  // It belongs to no thread, and has no stack.
  struct Event {
    uint32_t process = 0;
    EventKind kind = EventKind::kSave;
    uint64_t time_ns = 0;
    std::array<std::string, wire::kEventTexts> texts;
    wire::EventNumbers numbers = wire::kNoNumbers;
  };

  Settings settings;  // As in the segments.
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  std::map<uint32_t, Part> parts;  // By the process's index.
  std::vector<Event> events;       // Each of a process that is among the parts.
};

// The file's header and its first segment.
Result<std::string> EncodeHead(const Excerpt& excerpt);
// Its last segment.
Result<std::string> EncodeTail(const Excerpt& excerpt);

// Makes a recording that has been read begin at `start_ns`, as if it had been started then.
void ForgetBefore(uint64_t start_ns, Recording& recording);

}  // namespace hotwick::recording
