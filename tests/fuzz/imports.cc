// The readers of other profilers' files.

#include "host/import/collapsed.h"
#include "host/import/gunzip.h"
#include "host/import/jfr.h"
#include "host/import/jfr_test_file.h"
#include "host/import/nettrace/nettrace.h"
#include "host/import/pprof/pprof.h"
#include "host/import/test_files.h"
#include "targets.h"

namespace hotwick::fuzz {
namespace {

namespace test = imports::test;
using recording::kNoStack;
using recording::Recording;

std::string_view AsText(Bytes input) {
  return {reinterpret_cast<const char*>(input.data()), input.size()};
}

template <typename Item>
void CheckItems(const Recording& all, const std::vector<Item>& items) {
  uint64_t last_ns = all.settings.start_ns;
  for (const Item& item : items) {
    Check(item.time_ns >= last_ns && item.time_ns <= all.end_ns && item.weight != 0);
    Check(item.thread < all.threads.size());
    bool needs_stack = true;
    if constexpr (std::is_same_v<Item, recording::TimedEvent>) {
      needs_stack = wire::AlwaysHasStack(item.kind);
      for (const uint32_t text : item.texts) Check(text < all.texts.size());
    }
    Check(item.stack < all.stacks.size() || (!needs_stack && item.stack == kNoStack));
    last_ns = item.time_ns;
  }
}

template <auto kBegins, auto kParse>
void Run(Bytes input) {
  kBegins(AsText(input));
  const Result<Recording> all = kParse(AsText(input), "input");
  if (!all) return;
  for (uint32_t node = 0; node < all->stacks.size(); ++node) {
    const auto [parent, frame] = all->stacks[node];
    Check((parent == kNoStack || parent < node) && frame < all->frames.size());
  }
  for (const recording::Thread& thread : all->threads)
    Check(thread.process < all->processes.size());
  Check(all->settings.interval_ns != 0 || !all->settings.groups.has(wire::EventGroup::kWall));
  CheckItems(*all, all->samples);
  CheckItems(*all, all->allocations);
  CheckItems(*all, all->events);
}

std::string SeedCollapsed() { return "\xef\xbb\xbf# note\r\nmain;A.b c;[kernel] 12\n\nmain\t3"; }

template <bool kIs6>
std::string SeedNettrace() {
  test::Trace trace(kIs6);
  const std::string stack = test::Packed(uint64_t{0x1000});
  trace.Add({test::kRuntime, 143, 1, test::MethodAt(0x1000, "A`1+<>c[B`1[C][,]]", "<M>b__0_1")});
  trace.Add(test::ThreadSample(1000, 0x1000));
  trace.Add(test::ThreadSample(3000, 0x1000, /*managed=*/false));
  // These fields fit each of the events. The longer blocks of version 4 leave room for only two.
  const std::string fields = test::Packed(0, 1, 1, 0) + std::string(40, '\0');
  for (const uint32_t id : {9, 8, 1, 2, 7, 81, 91, 80, 10}) {
    if (kIs6 || id > 80)
      trace.Add({test::kRuntime, id, 4000, fields.substr(0, id == 10 ? 56 : 28), stack});
  }
  if (kIs6) test::AddKernelSample(trace, 10);
  trace.AddSequencePoint(2);
  Check(trace.bytes().size() <= 4096);  // The limit that scripts/fuzz sets.
  return trace.bytes();
}

// A chunk of async-profiler's, and one of the JDK's.
std::string SeedJfr() {
  namespace jfr = imports::jfr::testing;
  jfr::TestChunk jdk;
  jdk.Set("jdk.ExecutionSample", "period", "2 ms");
  jdk.Set("jdk.NativeMethodSample", "period", "20 ms");
  const uint64_t stack = jdk.Stack({{"A", "<init>"}, {"", "b", "C++"}});
  jdk.Sample(stack);
  jdk.Event("jdk.NativeMethodSample", jfr::Numbers({2000, 0, stack}));
  jdk.Event("jdk.JavaExceptionThrow", jfr::Numbers({2000, 4, 1, 0xd800, jdk.Class("A")}));
  jdk.Event("jdk.GarbageCollection", jfr::Numbers({2000, 50, jdk.Symbol("G1New")}));
  std::string bytes = jfr::AsyncProfilerChunk().Bytes() + jdk.Bytes();
  Check(bytes.size() <= 4096);
  return bytes;
}

std::string SeedPprof() {
  // A second type, of these two strings.
  return test::ProfileOf("cpu", "nanoseconds") + test::Message(6, "inuse_space") +
         test::Message(6, "bytes") + test::Message(1, test::Numbers({8, 9})) +
         test::Message(2, test::Message(1, "\2\1") + test::Message(2, test::Varints({5000, 64})) +
                              test::Message(3, test::Numbers({6, 7})));
}

void RunGzip(Bytes input) {
  constexpr size_t kLimit = 100'000;
  const auto unpacked = imports::Gunzip(AsText(input), kLimit);
  Check(!unpacked || (unpacked->bytes.size() <= kLimit && unpacked->offset <= input.size()));
}

// Of nothing.
std::string SeedGzip() {
  return "\x1f\x8b\x08" + std::string(7, '\0') + "\3" + std::string(9, '\0');
}

constexpr auto kRunNettrace = Run<imports::BeginsAsNettrace, imports::ParseNettrace>;

}  // namespace

const Target kCollapsed{"collapsed", Run<imports::BeginsAsCollapsed, imports::ParseCollapsed>,
                        SeedCollapsed};
const Target kNettrace4{"nettrace_4", kRunNettrace, SeedNettrace<false>};
const Target kNettrace6{"nettrace_6", kRunNettrace, SeedNettrace<true>};
const Target kJfr{"jfr", Run<imports::BeginsAsJfr, imports::ParseJfr>, SeedJfr};
const Target kPprof{"pprof", Run<imports::BeginsAsPprof, imports::ParsePprof>, SeedPprof};
const Target kGzip{"gzip", RunGzip, SeedGzip};

}  // namespace hotwick::fuzz
