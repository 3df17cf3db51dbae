#include "agent/coreclr/code_heaps.h"

#include <gtest/gtest.h>

#include <array>
#include <cstring>

#include "arch/agent/coreclr/test_unwind.h"

namespace hotwick::agent::coreclr {
namespace {

constexpr uintptr_t kStart = 0x7f00'0000'0000;
constexpr AddressRange kMapping{kStart, kStart + 0x2000};

class CodeHeapsTest : public testing::Test {
 protected:
  template <typename T = uintptr_t>
  void Put(uintptr_t offset, std::type_identity_t<T> value) {
    std::memcpy(&bytes_[offset], &value, sizeof(value));
  }

  // As the runtime lays out the first block of a heap of dynamic methods.
  void PutDynamicMethod() {
    Put(0x20, 0x5600'0000'1000);
    Put(0x28, 0x80);
    Put(0x30, kStart + 0x20);
    Put(0x38, kStart + 0x70);
    Put<uint32_t>(0x60, TestUnwindInfo(0x30, 0x4c));
    Put(0x88, 0x1234);
    Put<uint32_t>(0x90, 1);
    Put<decltype(TestEntry(0, 0, 0))>(0x94, TestEntry(0x30, 0x4c, 0x50));
  }

  std::array<std::byte, 0x2000> bytes_{};
  unwind::MemoryCopy memory_{kStart, bytes_};
};

TEST_F(CodeHeapsTest, FindsADynamicMethodUntilItsBlockIsFree) {
  PutDynamicMethod();
  const auto method = HeapMethodAt(memory_, kMapping, kStart + 0x40);
  ASSERT_TRUE(method);
  EXPECT_EQ(method->end, kStart + 0x5c);
  EXPECT_EQ(method->function, 0x1234);
  EXPECT_TRUE(method->freeable && !method->freed);
  for (const uintptr_t next_free : {uintptr_t{0}, kStart + 0x100}) {
    Put(0x20, next_free);
    EXPECT_TRUE(HeapMethodAt(memory_, kMapping, kStart + 0x40).value().freed);
  }
}

TEST_F(CodeHeapsTest, AnotherPointerToAHeaderIsNoMethod) {
  PutDynamicMethod();
  Put(0x438, kStart + 0x70);
  EXPECT_FALSE(HeapMethodAt(memory_, kMapping, kStart + 0x440));
}

TEST_F(CodeHeapsTest, ABlockOfStubsNeedsOnlyAWordsAlignment) {
  Put(0x108, 0x0403'0201'1919);  // Unwind data.
  EXPECT_FALSE(StubsIn(memory_, {kStart + 0x103, kStart + 0x200}));
  Put(0x110, 3);
  Put(0x120, 0xe0ff);
  const auto stubs = StubsIn(memory_, {kStart + 0x103, kStart + 0x200});
  ASSERT_TRUE(stubs);
  EXPECT_EQ(stubs->start, kStart + 0x118);
  EXPECT_EQ(stubs->end, kStart + 0x128);
}

TEST_F(CodeHeapsTest, PagesAreStubsAsFarAsTheyAreInUse) {
  EXPECT_FALSE(StubsIn(memory_, kMapping));
  Put(0x1100, 0x25ff);
  EXPECT_EQ(StubsIn(memory_, kMapping).value().end, kStart + 0x1108);
}

}  // namespace
}  // namespace hotwick::agent::coreclr
