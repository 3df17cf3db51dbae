#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "host/recording/recording.h"

namespace hotwick::exports {

// Each makes an AnyValue.
std::string OtlpText(std::string_view text);
std::string OtlpNumber(uint64_t number);

// The ProfilesDictionary of one message. Each method returns an index into one of its tables. These
// begin with their zero values, hold nothing twice, and hold only what was asked for. The recording
// must outlive it.
class OtlpDictionary {
 public:
  explicit OtlpDictionary(const recording::Recording& recording);

  uint32_t String(std::string_view text);
  // `value` is an AnyValue.
  uint32_t Attribute(std::string_view key, std::string_view value);
  // 0 unless the ids are the hex digits of a span.
  uint32_t Link(std::string_view trace_id, std::string_view span_id);
  // The process tells whose managed code it is.
  uint32_t Stack(uint32_t stack, uint32_t process);

  const std::string& encoded() const { return encoded_; }

 private:
  struct Table {
    uint32_t field = 0;
    std::unordered_map<std::string, uint32_t> indexes;  // By encoding.
  };
  // Indexes by those of the recording; 0 until one is asked for.
  struct OfRuntime {
    std::vector<uint32_t> stacks;
    std::vector<uint32_t> locations;
  };

  uint32_t Intern(Table& table, std::string item);
  uint32_t Location(const recording::Frame& frame, std::string_view runtime);
  uint32_t Mapping(const recording::Frame& frame);

  const recording::Recording& recording_;
  std::string encoded_;
  Table mappings_{1};
  Table locations_{2};
  Table functions_{3};
  Table links_{4};
  Table strings_{5};
  Table attributes_{6};
  Table stacks_{7};
  std::map<std::string_view, OfRuntime> known_;  // By the type of managed frames.
  // By file and build id: the end of the addresses that its frames have.
  std::map<std::pair<std::string_view, std::string_view>, uint64_t> limits_;
};

}  // namespace hotwick::exports
