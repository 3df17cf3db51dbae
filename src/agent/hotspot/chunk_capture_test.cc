#include "agent/hotspot/signal/chunk_capture.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <vector>

#include "arch/agent/hotspot/machine.h"

namespace hotwick::hotspot {
namespace {

template <typename T>
uintptr_t AddressOf(const T& object) {
  return reinterpret_cast<uintptr_t>(&object);
}

// A mounted continuation with two chunks.
class Chunks : public testing::Test {
 protected:
  struct Chunk {
    uintptr_t parent, continuation;
    int32_t sp, bottom;
    std::array<uintptr_t, 6> stack;
  };

  ~Chunks() override { close(route_.file); }

  // Empty unless the copy is whole.
  std::vector<uintptr_t> Copy(size_t room = 64, uintptr_t last_java_sp = 0) {
    std::vector<uintptr_t> words(room);
    const ChunkCopy copy = CopyChunks(layout_, route_, AddressOf(thread_), last_java_sp, words);
    words.resize(copy.whole ? copy.words : 0);
    return words;
  }

  agent::KernelRoute route_{.file = open("/proc/self/mem", O_RDONLY | O_CLOEXEC)};
  Chunk outer_{0, 0, 3, 4, {1, 2, 3, 4, 5, 6}};
  Chunk inner_{AddressOf(outer_), 0, 4, 6, {11, 12, 13, 14, 15, 16}};
  uintptr_t continuation_ = AddressOf(inner_);
  std::array<uintptr_t, 3> entry_{0, 0, AddressOf(continuation_)};
  std::array<uintptr_t, 3> thread_{AddressOf(entry_), 0, 0};  // Its entry, state and poll.
  ChunkLayout layout_{0, 8, 16, 0, 0, 16, 20, 24, {}};
};

TEST_F(Chunks, AreCopiedInnermostFirst) {
  EXPECT_EQ(Copy(), (std::vector<uintptr_t>{4, 13, 14, 15, 16, 3, 2, 3, 4}));
  inner_.sp = inner_.bottom;
  EXPECT_EQ(Copy(), (std::vector<uintptr_t>{3, 2, 3, 4}));
}

TEST_F(Chunks, AreNotTrustedInAYieldOrAPause) {
  EXPECT_TRUE(Copy(64, AddressOf(entry_)).empty());
  thread_[2] = 1;
  EXPECT_TRUE(Copy().empty());
  thread_[1] = 8;  // In Java code.
  EXPECT_FALSE(Copy().empty());
}

TEST_F(Chunks, BehindAStaleReferenceMustNameTheirContinuation) {
  const uintptr_t stale = UINTPTR_MAX;
  layout_.references.stale_colours = &stale;
  inner_.continuation = AddressOf(continuation_);
  EXPECT_TRUE(Copy().empty());
  outer_.continuation = AddressOf(continuation_);
  EXPECT_FALSE(Copy().empty());
}

TEST_F(Chunks, AreFollowedToWhereZgcHasMovedThem) {
  constexpr uintptr_t kOldOffset = 0x40;
  constexpr uintptr_t kOffsetMask = (uintptr_t{1} << 45) - 1;
  // Its page's start, the alignment, the number of entries, and those.
  std::array<uintptr_t, 16> table{
      0, 3, 1, kOldOffset >> 3 << 46 | (AddressOf(inner_) & kOffsetMask) << 1 | 1};
  const uintptr_t map = AddressOf(table);
  const uintptr_t none = 0;
  const uintptr_t base = AddressOf(inner_) & ~kOffsetMask;
  ZForwarding z{AddressOf(map), AddressOf(none), 1, kOffsetMask, 0, 8, 16, 24};
  // The reference has the first colour.
  const auto follow = [&](uintptr_t good_colour) {
    return z.Follow(route_, 0x1000 ^ kInvertedColourBits, base + kOldOffset,
                    0xf000 ^ good_colour ^ kInvertedColourBits);
  };
  EXPECT_EQ(follow(0x2000), AddressOf(inner_));
  EXPECT_EQ(follow(0x8000), AddressOf(inner_));
  EXPECT_EQ(follow(0x4000), base + kOldOffset);  // Only old objects have moved.
  table[3] = 1;                                  // Full of others.
  EXPECT_EQ(follow(0x2000), base + kOldOffset);
  z.young = 8;
  EXPECT_EQ(follow(0x2000), base + kOldOffset);
}

TEST_F(Chunks, NeitherFaultNorLoopNorOverflow) {
  EXPECT_TRUE(Copy(8).empty());
  outer_.parent = 8;
  EXPECT_TRUE(Copy().empty());
  outer_.parent = AddressOf(inner_);
  EXPECT_TRUE(Copy(4096).empty());
  inner_.bottom = -1;
  EXPECT_TRUE(Copy().empty());
}

}  // namespace
}  // namespace hotwick::hotspot
