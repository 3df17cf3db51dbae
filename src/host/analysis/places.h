#pragma once

// Which line of a stack is to blame for an allocation.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "host/recording/recording.h"

namespace hotwick::analysis {

// None of `starts` is empty.
bool StartsWithAny(std::string_view name, std::span<const std::string_view> starts);

// The nearer to the program, the more a frame tells. kNobody is for native and generated code.
enum class Author : uint8_t { kProgram, kLibrary, kPlatform, kCore, kWaitPrimitive, kNobody };
Author AuthorOf(const recording::Frame& frame);

// As in Site.
struct Place {
  const recording::Frame* frame = nullptr;
  const recording::Frame* via = nullptr;
};

// `stack` ends in the type.
Place FindPlace(const recording::Recording& recording, uint32_t stack);

// The same for a wait or a throw, whose cause is often far above a driver's or a client's frames.
Place FindCaller(const recording::Recording& recording, uint32_t stack);

// Numbers the sites: the distinct processes, types and places. Optimised code may lack a line, so
// a place without one joins its method's, if that has only one for the type. Its own number is
// then left unused. The recording must outlive the index.
class SiteIndex {
 public:
  explicit SiteIndex(const recording::Recording& recording);

  size_t size() const { return places_.size(); }
  // None for what was dropped.
  std::optional<uint32_t> SiteOf(const recording::Allocation& allocation) const;
  const recording::Frame* PlaceOf(uint32_t site) const { return places_[site]; }

 private:
  uint64_t KeyOf(const recording::Allocation& allocation) const;

  const recording::Recording& recording_;
  std::unordered_map<uint64_t, uint32_t> sites_;  // By process and stack.
  std::vector<const recording::Frame*> places_;
};

}  // namespace hotwick::analysis
