#include "agent/core/named_code.h"

#include <gtest/gtest.h>

#include <array>
#include <cstring>
#include <optional>

#include "agent/signal/labels.h"

namespace hotwick::agent {
namespace {

using wire::Hub;

// A program that has just named one range. The first copy of its hub can be given apart.
class NamedCodeTest : public testing::Test, public unwind::Memory {
 protected:
  static constexpr uintptr_t kHub = 0x1000;
  static constexpr uintptr_t kRanges = 0x2000;

  NamedCodeTest() {
    g_labels.hubs[0].address = kHub;
    g_labels.hub_count.store(1);
  }
  ~NamedCodeTest() override { g_labels.hub_count.store(0); }

  bool Read(uintptr_t address, void* out, size_t size) const override {
    if (address != kHub) {
      return unwind::MemoryCopy(kRanges, std::as_bytes(std::span(ranges_)))
          .Read(address, out, size);
    }
    const Hub hub = first_copy_.value_or(Hub{.code_changes = 1, .ranges_used = 1, .code = kRanges});
    first_copy_.reset();
    std::memcpy(out, &hub, size);
    return true;
  }

  void TearFirstCopy() { first_copy_ = Hub{.code_changes = 1}; }

 private:
  mutable std::optional<Hub> first_copy_;
  std::array<Hub::Range, 128> ranges_{{{.serial = 1, .start = 0x500, .end = 0x600, .added_ns = 7}}};
};

TEST_F(NamedCodeTest, ARangeHoldsFromWhenItWasAdded) {
  NamedCode code(*this);
  EXPECT_TRUE(code.Refresh());
  EXPECT_FALSE(code.Refresh());
  EXPECT_NE(code.Find(0x5ff, 7), nullptr);
  EXPECT_EQ(code.Find(0x5ff, 6), nullptr);
  EXPECT_EQ(code.Find(0x600, 7), nullptr);
}

TEST_F(NamedCodeTest, ACopyWithANewCountAndOldFieldsLosesNoRange) {
  TearFirstCopy();
  NamedCode code(*this);
  code.Refresh();
  EXPECT_NE(code.Find(0x500, 7), nullptr);
}

}  // namespace
}  // namespace hotwick::agent
