// Usage: page_recording OUTPUT.wick SAMPLES STACKS
//
// Writes the recording that bench/page opens: a service of 32 threads, sampled every 10 ms. It has
// exactly STACKS distinct stacks of 20 to 60 frames, from 20,000 methods, and each is sampled.

#include <fcntl.h>
#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <random>
#include <vector>

#include "host/recording/writer.h"

namespace hotwick::recording {
namespace {

constexpr uint64_t kStartNs = 1'700'000'000'000'000'000;
constexpr uint64_t kIntervalNs = 10'000'000;
constexpr uint32_t kThreads = 32;
constexpr uint32_t kMethods = 20'000;
constexpr uint32_t kLines = 3;  // Of each method.
constexpr size_t kSharedFrames = 12;

using Stack = std::vector<uint32_t>;

void AddFrames(Writer& writer) {
  for (uint32_t method = 0; method < kMethods; ++method) {
    const char* owner = method % 3 == 0 ? "com.shop" : "org.apache";
    for (uint32_t line = 1; line <= kLines; ++line) {
      writer.AddFrame({.name = fmt::format("{}.part{}.Service{}.handle{}", owner, method / 400,
                                           method / 10, method),
                       .form = CodeForm::kCompiled,
                       .source_file = fmt::format("Service{}.java", method / 10),
                       .line = method % 10 * 20 + line});
    }
  }
}

// Each branches off an earlier one. Its last two methods spell its number, so no two are equal.
std::vector<Stack> MakeStacks(uint32_t count, std::mt19937& random) {
  std::vector<Stack> stacks;
  for (uint32_t number = 0; number < count; ++number) {
    const size_t depth = 18 + random() % 41;
    Stack stack = number == 0 ? Stack{} : stacks[random() % number];
    stack.resize(std::min(stack.size(), kSharedFrames + random() % (depth - kSharedFrames)));
    while (stack.size() < depth)
      stack.push_back(static_cast<uint32_t>(random()) % (kMethods * kLines));
    stack.insert(stack.end(), {number / kMethods * kLines, number % kMethods * kLines});
    stacks.push_back(std::move(stack));
  }
  return stacks;
}

Status Write(const std::string& path, uint64_t samples, uint32_t stack_count) {
  Result<os::Fd> file = os::Open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
  if (!file) return file.error();
  Writer writer(std::move(*file), path, {"bench", "bench", kStartNs, kIntervalNs, 2048});
  writer.AddProcess({.pid = 1,
                     .runtime = "hotspot",
                     .command = {"java", "-jar", "shop.jar"},
                     .cpu_ns = samples * kIntervalNs});
  for (uint32_t thread = 0; thread < kThreads; ++thread) {
    writer.AddThread({0, thread + 1, fmt::format("worker-{}", thread)});
  }
  AddFrames(writer);
  std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp): every run gets the same file.
  const std::vector<Stack> stacks = MakeStacks(stack_count, random);
  std::uniform_real_distribution<double> share;
  const uint64_t every = samples / stack_count;
  for (uint64_t sample = 0; sample < samples; ++sample) {
    const bool is_due = sample % every == 0 && sample / every < stack_count;
    const auto hot = static_cast<size_t>(std::pow(share(random), 6) * stack_count);
    writer.AddCpuSample(kStartNs + sample * kIntervalNs / kThreads, sample % kThreads,
                        stacks[is_due ? sample / every : hot], 1);
  }
  return writer.Finish(kStartNs + samples * kIntervalNs / kThreads);
}

}  // namespace
}  // namespace hotwick::recording

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only memory can run out.
  const uint64_t samples = argc == 4 ? std::strtoull(argv[2], nullptr, 10) : 0;
  const uint64_t stacks = argc == 4 ? std::strtoull(argv[3], nullptr, 10) : 0;
  if (stacks == 0 || stacks > samples || stacks > UINT32_MAX) {
    fmt::print(
        stderr,
        "usage: page_recording OUTPUT.wick SAMPLES STACKS, with no more stacks than samples\n");
    return 2;
  }
  const hotwick::Status status =
      hotwick::recording::Write(argv[1], samples, static_cast<uint32_t>(stacks));
  if (!status) fmt::print(stderr, "{}\n", status.error().message);
  return status ? 0 : 1;
}
