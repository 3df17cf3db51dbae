#pragma once

// A target takes any bytes as the memory that its reader works on. It must end, without a fault,
// and keep the promises that Check states.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "unwind/memory.h"

namespace hotwick::fuzz {

using Bytes = std::span<const std::byte>;

struct Target {
  std::string_view name;
  void (*run)(Bytes input);
  // A valid input to start from, since chance would take long to get past the headers.
  std::string (*seed)();
};

extern const Target kEhFrame;
extern const Target kWindowsUnwind;
extern const Target kLookahead;
extern const Target kDebugInfo;
extern const Target kMetadata;
extern const Target kIlMap;
extern const Target kPdb;
extern const Target kAssembly;
extern const Target kBundle;
extern const Target kClassFile;
extern const Target kIlRewriter;
extern const Target kHprof;
extern const Target kHeapStream;
extern const Target kHeapGraph;
extern const Target kCoreclrHeap;
extern const Target kCollapsed;
extern const Target kNettrace4;
extern const Target kNettrace6;
extern const Target kJfr;
extern const Target kPprof;
extern const Target kGzip;
extern const Target kExpression;
extern const Target kProbeWire;

inline void Check(bool promise) {
  if (!promise) std::abort();
}

// Removes a value from the start of `input`; what is missing is zeros.
template <typename T>
T Take(Bytes& input) {
  T value{};
  const size_t size = std::min(sizeof(value), input.size());
  if (size != 0) std::memcpy(&value, input.data(), size);
  input = input.subspan(size);
  return value;
}

}  // namespace hotwick::fuzz
