#pragma once

// The records of label sets, and the columns that refer to them. Decoders throw
// protozero::exception.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "host/recording/model.h"

namespace hotwick::recording {

// Equal sets give equal records. One with no key that has a value gives none.
std::string EncodeLabelSet(const LabelSet& labels);
LabelSet DecodeLabelSet(std::string_view record);

// Keeps each set once. Index 0 is the empty one.
class LabelTable {
 public:
  explicit LabelTable(std::vector<LabelSet>& sets) : sets_(sets) {}

  uint32_t Add(const LabelSet& labels);
  size_t memory() const { return memory_; }

 private:
  std::vector<LabelSet>& sets_;
  std::unordered_map<std::string, uint32_t> indexes_;  // By record.
  size_t memory_ = 0;
};

// A column leaves out the zeros at its end, so it costs nothing where there are no labels.
void PutLabelColumn(std::string& record, uint32_t tag, std::string_view packed);
uint32_t PopLabels(std::string_view& packed);

}  // namespace hotwick::recording
