#include "agent/coreclr/arm64/odd_frames.h"

#include <gtest/gtest.h>

#include <array>

namespace hotwick::agent::coreclr {
namespace {

using unwind::FrameContext;
using unwind::ProgramCounter;

constexpr uintptr_t kCode = 0x1000;
constexpr uintptr_t kReturn = kCode + 4;
constexpr uintptr_t kNoReturn = kCode + 8;
constexpr uintptr_t kStack = 0x8000;
constexpr uintptr_t kSp = kStack + 0x400;
constexpr uintptr_t kFp = kSp + 16;

bool IsReturn(uintptr_t address) { return address == kReturn; }

class OddFramesTest : public testing::Test {
 protected:
  uintptr_t& Slot(uintptr_t address) { return words_[(address - kStack) / sizeof(uintptr_t)]; }
  void StandAt(ProgramCounter pc) { walk_.frame = {pc, kSp, kFp}; }

  std::array<uint32_t, 3> instructions_{0x9400'0010, 0xd503'201f, 0xf940'0000};  // bl; nop; ldr
  unwind::MemoryCopy code_{kCode, std::as_bytes(std::span(instructions_))};
  std::array<uintptr_t, 0x100> words_{};
  unwind::MemoryCopy stack_{kStack, std::as_bytes(std::span(words_))};
  std::array<uintptr_t, 4> object_{0, kSp - 64, kReturn, kSp - 24};
  base::Array<wire::FrameId> frames_{1};
  Walk walk_{.stack = stack_, .captured = object_, .frames = frames_};
  OddFrames odd_{code_};
  const FrameContext caller_{ProgramCounter::AfterCall(kReturn), kSp, kFp};
};

TEST_F(OddFramesTest, AStubReturnsThroughLrAlone) {
  bool guessed = false;
  StandAt(ProgramCounter::Interrupted(0x5000));
  Slot(kSp) = kReturn;
  walk_.registers[unwind::kReturnAddress] = kNoReturn;
  EXPECT_FALSE(OddFrames::LeaveStub(walk_, guessed, IsReturn));
  walk_.registers[unwind::kReturnAddress] = kReturn;
  EXPECT_TRUE(OddFrames::LeaveStub(walk_, guessed, IsReturn));
  EXPECT_EQ(walk_.frame, caller_);
}

TEST_F(OddFramesTest, AHijackIsUndoneOnlyAtItsOwnSlot) {
  StandAt(ProgramCounter::AfterCall(kNoReturn));
  EXPECT_FALSE(odd_.UndoHijack(walk_, {.return_offset = -8}, IsReturn));
  EXPECT_TRUE(odd_.UndoHijack(walk_, {.return_offset = -24}, IsReturn));
  EXPECT_EQ(walk_.frame, caller_);
}

TEST_F(OddFramesTest, AHijackIsUndoneInAnEpilogAndInTheTrap) {
  StandAt(ProgramCounter::AfterCall(kNoReturn));
  EXPECT_TRUE(odd_.UndoHijack(walk_, unwind::Rule::JustCalled(), IsReturn));
  EXPECT_EQ(walk_.frame, caller_);
  StandAt(ProgramCounter::AfterCall(kNoReturn));
  ASSERT_TRUE(odd_.UndoHijack(walk_, {.return_offset = -24}, IsReturn));
  StandAt(ProgramCounter::AfterCall(kNoReturn));
  odd_.MendNativeStep(walk_, IsReturn);
  EXPECT_EQ(walk_.frame, caller_);
}

TEST_F(OddFramesTest, AFaultGetsItsInstructionAndItsLrBack) {
  Slot(kSp - 136) = kNoReturn;
  const std::array context = {kFp, kReturn, kSp, kNoReturn};
  std::ranges::copy(context, &Slot(kSp - 0x300));
  StandAt(ProgramCounter::AfterCall(kNoReturn));
  odd_.MendNativeStep(walk_, IsReturn);
  EXPECT_EQ(walk_.frame.pc, ProgramCounter::Interrupted(kNoReturn));
  EXPECT_EQ(walk_.registers[unwind::kReturnAddress], kReturn);
}

TEST_F(OddFramesTest, ACallFromAFrameOfTheSameSizeIsNoFault) {
  Slot(kSp - 136) = kReturn;
  walk_.frame = caller_;
  odd_.MendNativeStep(walk_, IsReturn);
  EXPECT_EQ(walk_.frame, caller_);
}

}  // namespace
}  // namespace hotwick::agent::coreclr
