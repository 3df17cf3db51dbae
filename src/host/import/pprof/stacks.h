#pragma once

// From a sample's locations to a stack of the recording.

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "host/import/builder.h"
#include "host/import/pprof/profile.h"

namespace hotwick::imports::pprof {

class Stacks {
 public:
  Stacks(const Profile& profile, Builder& builder) : profile_(profile), builder_(builder) {}

  // kNoStack if there are none. Throws protozero::exception if it is too deep.
  uint32_t Add(std::span<const uint64_t> locations);

  // Whether something was referred to that the file lacks.
  bool lacks_some() const { return lacks_some_; }
  // A small file can list a location of many inlined lines again and again.
  bool full() const;

 private:
  const std::vector<uint32_t>& FramesAt(uint64_t id);  // The outermost first.
  recording::Frame FrameOf(const Location& location, const Location::Line* line);
  std::string_view Text(uint64_t index);

  const Profile& profile_;
  Builder& builder_;
  std::unordered_map<uint64_t, std::vector<uint32_t>> frames_;  // By location.
  uint64_t work_ = 0;
  bool lacks_some_ = false;
};

}  // namespace hotwick::imports::pprof
