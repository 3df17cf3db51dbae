#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "host/recorder/profiles/frame_catalog.h"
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
  // The parts that could not be held, and so were written without their others.
  uint64_t crowded_out() const { return crowded_out_; }

 private:
  struct Part {
    recording::TimedEvent event;
    std::array<std::string, wire::kEventTexts> texts;
    Stack stack;
    std::string labels;  // As in labels.h.

    uint64_t key() const;
    bool Is(uint64_t flag) const;
    size_t Bytes() const;
  };

  void Join(Part part);
  void Write(const Part& part);
  void KeepAsModel(const Part& part);
  // Counts it as held if it fits, and else as crowded out.
  bool Hold(const Part& part);
  bool HasModel(const Part& remainder) const;
  void WriteRemainder(Part remainder);

  recording::Writer& writer_;
  std::map<uint64_t, Part> halves_;  // By key.
  std::vector<Part> remainders_;
  std::map<std::string, Part> models_;  // By type: its last event in a storm.
  size_t held_bytes_ = 0;               // By all three.
  uint64_t crowded_out_ = 0;
};

}  // namespace hotwick::recorder
