// libFuzzer's entry points. `--target=NAME` chooses the target; without it, they are listed.

#include <array>
#include <cstdio>

#include "targets.h"

namespace hotwick::fuzz {
namespace {

const Target* chosen = nullptr;

void Choose(std::span<char*> arguments) {
  const std::array targets = {
      &kEhFrame,    &kWindowsUnwind, &kLookahead,   &kDebugInfo,  &kMetadata,   &kIlMap,
      &kPdb,        &kAssembly,      &kBundle,      &kClassFile,  &kIlRewriter, &kHprof,
      &kHeapStream, &kHeapGraph,     &kCoreclrHeap, &kExpression, &kProbeWire,  &kCollapsed,
      &kNettrace4,  &kNettrace6,     &kJfr,         &kPprof,      &kGzip};
  for (const Target* target : targets) {
    const std::string option = "--target=" + std::string(target->name);
    if (std::find(arguments.begin(), arguments.end(), option) != arguments.end()) chosen = target;
  }
  if (chosen != nullptr) return;
  for (const Target* target : targets) std::puts(std::string(target->name).c_str());
  std::exit(arguments.size() == 1 ? 0 : 2);
}

}  // namespace
}  // namespace hotwick::fuzz

extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is libFuzzer's.
int LLVMFuzzerInitialize(int* count, char*** arguments) {
  hotwick::fuzz::Choose({*arguments, static_cast<size_t>(*count)});
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity, unsigned dice) {
  static const std::string kSeed = hotwick::fuzz::chosen->seed();
  if (dice % 64 != 0 || kSeed.size() > capacity) return LLVMFuzzerMutate(data, size, capacity);
  std::copy(kSeed.begin(), kSeed.end(), data);
  return kSeed.size();
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  hotwick::fuzz::chosen->run(std::as_bytes(std::span(data, size)));
  return 0;
}

}  // extern "C"
