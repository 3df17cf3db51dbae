#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "host/recorder/frame_catalog.h"
#include "host/recording/writer.h"

namespace hotwick::recorder {

// Makes whole events of the parts that wire/throw_parts.h describes, which come in any order.
class ThrowJoiner {
 public:
  explicit ThrowJoiner(recording::Writer& writer) : writer_(writer) {}

  void Add(const recording::TimedEvent& event, const recording::EventTexts& texts, Stack stack,
           std::string_view labels = {});
  // Writes what has waited too long at that Unix time, as it is.
  void Expire(uint64_t now_ns);
  void ListInUse(recording::InUse& in_use) const;

 private:
  struct Part {
    recording::TimedEvent event;
    std::array<std::string, wire::kEventTexts> texts;
    Stack stack;
    std::string labels;  // As in labels.h.

    uint64_t key() const;
    bool Is(uint64_t flag) const;
  };

  void Join(Part part);
  void Write(const Part& part);
  bool HasModel(const Part& remainder) const;
  void WriteRemainder(Part remainder);

  recording::Writer& writer_;
  std::map<uint64_t, Part> halves_;  // By key.
  std::vector<Part> remainders_;
  std::map<std::string, Part> models_;  // By type: its last event in a storm.
};

}  // namespace hotwick::recorder
