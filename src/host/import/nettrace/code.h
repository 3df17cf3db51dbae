#pragma once

// Which code was at an address. A trace may say so long after the address was sampled.

#include <cstdint>
#include <map>
#include <string_view>
#include <tuple>
#include <vector>

#include "host/import/builder.h"
#include "host/import/nettrace/event.h"

namespace hotwick::imports::nettrace {

struct Method {
  uint64_t start = 0;
  uint32_t size = 0;
  uint32_t flags = 0;
  std::string_view type;  // UTF-16, as is the name.
  std::string_view name;

  static Method In(std::string_view payload);
  bool is_compiled() const { return (flags & 8) != 0; }  // In the process.
  recording::Frame frame() const;
};

class CodeMap {
 public:
  // `frame_budget` bounds the frames of all stacks together.
  CodeMap(Builder& builder, size_t frame_budget) : builder_(builder), budget_(frame_budget) {}

  // All events are offered first, and then it is sealed.
  void Add(const Event& event);
  void Seal();
  bool full() const;

  // kNoStack if the event has none.
  uint32_t StackOf(const Event& event);
  uint32_t FrameAt(uint64_t address, const Event& event);

 private:
  struct Code {
    uint32_t pid = 0;
    Kind kind = Kind::kOther;  // Of the event that told of it.
    uint64_t start = 0;
    uint64_t size = 0;
    uint64_t time_ns = 0;
    std::string_view payload;
    uint32_t frame = UINT32_MAX;  // Until it is first needed.
  };

  static Code* Find(std::vector<Code>& codes, uint32_t pid, uint64_t address, uint64_t time_ns);
  uint32_t FrameOf(Code& code);
  uint32_t FrameInFile(uint64_t address, const Event& event);
  uint32_t Resolve(const Event& event);

  Builder& builder_;
  size_t budget_;
  std::vector<Code> functions_;                                  // By process, start and time.
  std::vector<Code> files_;                                      // Likewise.
  std::map<std::pair<const char*, uint32_t>, uint32_t> stacks_;  // By their bytes and process.
};

}  // namespace hotwick::imports::nettrace
