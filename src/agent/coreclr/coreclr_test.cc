#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <csignal>
#include <cstring>
#include <string>
#include <vector>

#include "agent/coreclr/abort_guard.h"
#include "agent/coreclr/code_layout.h"
#include "agent/coreclr/code_map.h"
#include "agent/coreclr/il_calls.h"
#include "agent/coreclr/metadata_tables.h"
#include "agent/coreclr/thread_objects.h"
#include "agent/coreclr/tiers.h"
#include "arch/agent/coreclr/test_unwind.h"

namespace hotwick::agent::coreclr {
namespace {

constexpr uintptr_t kBase = 0x100000;

struct Bytes {
  std::string bytes;

  template <typename T>
  void Add(std::initializer_list<T> values) {
    bytes.append(reinterpret_cast<const char*>(values.begin()), sizeof(T) * values.size());
  }
  template <typename T>
  void Put(size_t offset, std::initializer_list<T> values) {
    bytes.resize(std::max(bytes.size(), offset + sizeof(T) * values.size()));
    std::memcpy(&bytes[offset], values.begin(), sizeof(T) * values.size());
  }
  unwind::MemoryCopy memory() const { return {kBase, std::as_bytes(std::span(bytes))}; }
};

// Shop.Cart`1<T> has no methods, and its nested Line has Add<U>.
Bytes SmallMetadata() {
  using std::string_literals::operator""s;
  Bytes file;
  file.Add<uint32_t>({0x424a5342, 0, 0, 4, 0, 2 << 16, 0x100, 0});
  file.bytes += "#Strings\0\0\0\0"s;
  file.Add<uint32_t>({0x200, 0});
  file.bytes += "#~";
  file.bytes.resize(0x100);
  file.bytes += "\0Shop\0Cart`1\0Line\0Add\0T\0U"s;
  file.bytes.resize(0x200);
  file.Add<uint64_t>({0, (1 << 2) | (1 << 6) | (uint64_t{3} << 0x29), 0});
  file.Add<uint32_t>({2, 1, 1, 2});
  file.Add<uint16_t>({0, 0, 6, 1, 0, 1, 1, 0, 0, 13, 0, 0, 1, 1});
  file.Add<uint16_t>({0, 0, 0, 0, 18, 0, 1});
  file.Add<uint16_t>({2, 1});
  file.Add<uint16_t>({0, 0, 2, 22, 0, 0, 3, 24});
  return file;
}

constexpr Token kCart = 0x02000001;
constexpr Token kLine = 0x02000002;
constexpr Token kAdd = 0x06000001;

std::string AllNames(const Bytes& file) {
  const auto memory = file.memory();
  const auto tables = MetadataTables::At(memory, kBase);
  if (!tables || !tables->Has(kAdd) || tables->Has(kAdd + 1)) return "";
  Name name;
  const Token line = tables->AppendMethodName(kAdd, name).value_or(0);
  const Token cart = tables->EnclosingType(line).value_or(0);
  for (const Token type : {line, cart}) tables->AppendTypeName(type, name.Append(' '));
  for (const Token owner : {kCart, kLine, kAdd}) {
    name.Append(' ').AppendNumber(tables->CountTypeParameters(owner));
    tables->AppendTypeParameter(owner, 0, name);
  }
  if (tables->EnclosingType(cart)) name.Append(" nested");
  return std::string(name.view());
}

TEST(MetadataTables, ReadsNamesNestingAndTypeParameters) {
  EXPECT_EQ(AllNames(SmallMetadata()), "Add Line Shop.Cart`1 1T 0 1U");
}

TEST(IlCalls, FindsACallByItsBareName) {
  Bytes file = SmallMetadata();
  const uintptr_t body = kBase + file.bytes.size();
  file.Add<uint8_t>({6 << 2 | 2, 0x28, 1, 0, 0, 6, 0x2a});
  const auto memory = file.memory();
  const auto tables = MetadataTables::At(memory, kBase);
  EXPECT_TRUE(tables && BodyMayCall(memory, body, *tables, CallNameOf("IList.Add")));
  EXPECT_TRUE(tables && !BodyMayCall(memory, body, *tables, CallNameOf("Remove")));
}

TEST(MetadataTables, EndsOnDamagedBytes) {
  EXPECT_TRUE(rc::check([](const std::vector<std::pair<uint16_t, char>>& damage) {
    Bytes file = SmallMetadata();
    for (const auto& [at, value] : damage) file.bytes[at % file.bytes.size()] = value;
    RC_ASSERT(AllNames(file).size() <= wire::kMaxNameBytes);
  }));
}

TEST(CodeLayout, BelievesAHeaderOnlyIfItNamesTheMethod) {
  constexpr FunctionId kFunction = 0x7000;
  Bytes heap;
  heap.Put<uintptr_t>(0x100, {0, 0, 0, kFunction});
  heap.Add<uint32_t>({1});
  heap.Add({TestEntry(0x20, 0x30, 0x30)});
  heap.Put<uint32_t>(0x30, {TestUnwindInfo(0x20, 0x30)});
  heap.Put<uintptr_t>(0x18, {kBase + 0x100});
  const auto table =
      ReadCodeHeader(heap.memory(), kBase + 0x20, kFunction).value_or(CompiledCode{}).functions;
  EXPECT_EQ(table.base, kBase);
  EXPECT_EQ(table.entries, kBase + 0x124);
  EXPECT_FALSE(ReadCodeHeader(heap.memory(), kBase + 0x20, kFunction + 8));
  EXPECT_FALSE(ReadCodeHeader(heap.memory(), kBase + 0x28, kFunction));
}

TEST(Tiers, GivesATierOnlyToAnOptimisedVersionOfTheMethod) {
  Bytes heap;
  heap.Put<uintptr_t>(0, {0, kBase + 0x10, kBase + 0x18, kBase, 0, kBase + 0x30});
  heap.Add<uint64_t>({0x7000, kBase, 0, kBase + 0x58, uint64_t{1} << 32});
  heap.Add<uint64_t>({0x8000, kBase, 0, kBase + 0x30, uint64_t{4} << 32});  // A cycle.
  Tiers tiers(10);
  EXPECT_EQ(tiers.Of(nullptr, heap.memory(), 0x7000, kBase), 1);
  EXPECT_EQ(tiers.Of(nullptr, heap.memory(), 0x8000, kBase), 0);
  EXPECT_EQ(tiers.Of(nullptr, heap.memory(), 0x9000, kBase), 0);
  EXPECT_EQ(tiers.Of(nullptr, heap.memory(), 0x7000, kBase + 8), 0);
}

TEST(Tiers, FindsAMethodsVersionsInTheDomainPastACollision) {
  constexpr FunctionId kFunction = 0x7f00'0000'0000 + 16;  // It probes 2, and then 0.
  Bytes heap;
  heap.Put<uintptr_t>(0x40, {kBase + 0x100});
  heap.Add<uint32_t>({7, 2, 2, 5});
  heap.Put<uintptr_t>(0x100, {kBase + 0x200, 0, kBase + 0x208});
  heap.Put<uintptr_t>(0x200, {kFunction, kFunction + 7});
  EXPECT_EQ(FindVersionTable(heap.memory(), kBase, kFunction), kBase + 0x40);
  EXPECT_EQ(HashedVersions(heap.memory(), kBase + 0x40, kFunction), kBase + 0x200);
  EXPECT_EQ(FindVersionTable(heap.memory(), kBase, kFunction + 42), 0);
}

TEST(RuntimeGate, SaysWhichDynamicMethodARecentUnloadFreed) {
  RuntimeGate gate;
  gate.BeforeUnload(0, 0x7000);
  gate.BeforeUnload(0);
  EXPECT_EQ(gate.FreedBy(0), 0x7000);
  EXPECT_EQ(gate.FreedBy(1), 0);
  for (int i = 0; i < 100; ++i) gate.BeforeUnload(0, 0x8000);
  EXPECT_EQ(gate.FreedBy(0), 0);
  EXPECT_EQ(gate.FreedBy(101), 0x8000);
}

TEST(ThreadObjects, GivesAReturnAddressOnlyForTheSlotThatWasHijacked) {
  const std::vector<uintptr_t> object = {0x5000, 0x7123, 0x6000, 0};
  EXPECT_EQ(HijackedReturnAddress(object, 0x6000), 0x7123);
  EXPECT_FALSE(HijackedReturnAddress(object, 0x6008));
  EXPECT_FALSE(HijackedReturnAddress(object, 0x5000));
  EXPECT_FALSE(HijackedReturnAddress({}, 0x6000));
}

TEST(CodeLayout, FindsAnImageAndNotTheSecondMappingOfItsHeader) {
  constexpr uint32_t kShift = 0x10000;
  for (const size_t start : {0, 0x1230}) {
    Bytes mapped;
    for (const size_t header : {start, start + kShift}) {
      mapped.Put<uint32_t>(header, {0x5a4d});
      mapped.Put<uint32_t>(header + 0x3c, {0x40, 0x4550, 0, 0, 0, 0, 240, 0x20b});
      mapped.Put<uint32_t>(header + 0x58 + 56, {0x14000});
      mapped.Put<uint32_t>(header + 0x58 + 240 + 12, {kShift + 0x200, 0, 0x200});
    }
    mapped.bytes.resize(0x20000);
    const auto image = FindImageAround(mapped.memory(), kBase + 0x13000);
    EXPECT_EQ(image.value_or(unwind::PeImage{}).functions.base, kBase + start);
    EXPECT_FALSE(FindImageAround(mapped.memory(), kBase + 0x18000));
  }
}

sighandler_t HandlerAfterSetting(int signal, sighandler_t handler) {
  struct sigaction action = {};
  action.sa_handler = handler;
  sigaction(signal, &action, nullptr);
  sigaction(signal, nullptr, &action);
  return action.sa_handler;
}

TEST(Site, InlinedFramesThatWerePrunedForOneCalleeAreLearntAgainForAnother) {
  const Site pruned{.pruned_for = CallName{7}};
  EXPECT_TRUE(pruned.HoldsFor(CallName{7}));
  EXPECT_FALSE(pruned.HoldsFor(CallName{8}));
  EXPECT_TRUE(Site{}.HoldsFor(CallName{8}));
}

TEST(AbortGuard, SkipsOnlyTheDefaultActionOfItsSignal) {
  ASSERT_EQ(HandlerAfterSetting(SIGRTMIN, SIG_DFL), SIG_DFL);
  KeepSignalThroughAbort(SIGRTMIN, reinterpret_cast<const void*>(&HandlerAfterSetting));
  for (const int signal : {SIGRTMIN, SIGUSR1}) {
    EXPECT_EQ(HandlerAfterSetting(signal, SIG_IGN), SIG_IGN);
    EXPECT_EQ(HandlerAfterSetting(signal, SIG_DFL), signal == SIGRTMIN ? SIG_IGN : SIG_DFL);
  }
}

}  // namespace
}  // namespace hotwick::agent::coreclr
