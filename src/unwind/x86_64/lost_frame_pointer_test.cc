#include "unwind/lost_frame_pointer.h"

#include <gtest/gtest.h>

#include <array>
#include <vector>

namespace hotwick::unwind {
namespace {

constexpr uintptr_t kCode = 0x1000;
constexpr uintptr_t kStack = 0x8000;

// At the call that follows `push rbp; mov rbp, rsp; push rbx; sub rsp, 0x18` and then `more`.
FpDistance DistanceAfter(const std::vector<uint8_t>& more) {
  std::vector<uint8_t> code = {0x55, 0x48, 0x89, 0xe5, 0x53, 0x48, 0x83, 0xec, 0x18};
  for (const uint8_t byte : more) code.push_back(byte);
  code.push_back(0xe8);
  const uintptr_t pc = kCode + code.size() + sizeof(int32_t);
  code.resize(code.size() + 32);
  return MeasureFpDistance(MemoryCopy(kCode, std::as_bytes(std::span(code))), kCode, pc);
}

TEST(LostFramePointer, AFixedFrameIsMeasuredExactly) {
  EXPECT_EQ(DistanceAfter({}).bytes, 0x20);
  EXPECT_TRUE(DistanceAfter({}).exact);
  // Only the arguments of the last call are still on the stack.
  EXPECT_EQ(DistanceAfter({0xff, 0xd0, 0x50, 0x50, 0xff, 0xd0, 0x50}).bytes, 0x28);
}

TEST(LostFramePointer, AllocaLeavesOnlyALowerBound) {
  const FpDistance distance = DistanceAfter({0x48, 0x29, 0xc4});  // sub rsp, rax
  EXPECT_EQ(distance.bytes, 0x20);
  EXPECT_FALSE(distance.exact);
}

TEST(LostFramePointer, TheSearchPassesOverStaleReturnAddresses) {
  // Calls of kCode + 0x20 and of kCode + 0x30.
  const std::array<uint8_t, 64> bytes = {0xe8, 0x1b, 0, 0, 0, 0xe8, 0x26};
  const std::array<uintptr_t, 6> words = {0, kCode + 5, 0, 0, 0, kCode + 10};
  const MemoryCopy code(kCode, std::as_bytes(std::span(bytes)));
  const MemoryCopy stack(kStack, std::as_bytes(std::span(words)));
  EXPECT_EQ(FindLostFp(code, stack, kCode + 0x30, kStack, {}), kStack + 32);
  EXPECT_EQ(FindLostFp(code, stack, kCode + 0x38, kStack, {}), std::nullopt);
}

}  // namespace
}  // namespace hotwick::unwind
