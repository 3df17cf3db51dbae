#pragma once

// The tables of a profile.proto. Its fields may come in any order, so it is indexed before use.

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "host/import/builder.h"

namespace hotwick::imports::pprof {

// Strings are indexes into Profile::strings, and all views point into the file.
struct ValueType {
  uint64_t name = 0;
  uint64_t unit = 0;
};

struct Mapping {
  uint64_t start = 0;
  uint64_t file_offset = 0;
  uint64_t file = 0;
  uint64_t build_id = 0;
};

struct Function {
  uint64_t name = 0;
  uint64_t system_name = 0;
  uint64_t file = 0;
};

struct Location {
  struct Line {
    uint64_t function = 0;
    uint64_t number = 0;
  };
  uint64_t mapping = 0;
  uint64_t address = 0;
  std::vector<Line> lines;  // The innermost first; all but the last were inlined.
};

struct Sample {
  struct Label {
    uint64_t key = 0;
    uint64_t text = 0;
    uint64_t number = 0;
  };
  std::vector<uint64_t> locations;  // The innermost first.
  std::vector<uint64_t> values;     // One for each type.
  std::vector<Label> labels;
};

struct Profile {
  std::vector<ValueType> types;
  std::vector<std::string_view> samples;                     // For DecodeSample.
  std::unordered_map<uint64_t, std::string_view> locations;  // For DecodeLocation, by id.
  std::unordered_map<uint64_t, Mapping> mappings;
  std::unordered_map<uint64_t, Function> functions;
  std::vector<std::string_view> strings;
  std::vector<uint64_t> comments;
  uint64_t time_ns = 0;
  uint64_t duration_ns = 0;
  ValueType period_type;
  uint64_t period = 0;
  uint64_t default_type = 0;  // Its name.

  // Empty for 0, and if the file lacks it. A long one is cut.
  std::string_view Text(uint64_t index) const;
};

// It has no signature: this is whether its first fields are those of a profile.
bool BeginsAsProfile(std::string_view head);

// Reads up to the first problem, of which it tells `builder`. Fails if a table is over its limit.
Result<Profile> IndexProfile(std::string_view bytes, const std::string& name, Builder& builder);

// Both throw protozero::exception, also on a list that is over its limit.
void DecodeSample(std::string_view message, Sample& sample);
Location DecodeLocation(std::string_view message);

}  // namespace hotwick::imports::pprof
