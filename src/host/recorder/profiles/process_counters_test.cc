#include "host/recorder/profiles/process_counters.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

namespace hotwick::recorder {
namespace {

namespace fs = std::filesystem;

// A made-up /proc and /sys, in which process 7 is the target.
class ThrottlingTest : public testing::Test {
 protected:
  ThrottlingTest() { EXPECT_NE(mkdtemp(root_.data()), nullptr); }
  ~ThrottlingTest() override { fs::remove_all(root_); }

  void Put(const std::string& path, std::string_view text) const {
    fs::create_directories(fs::path(root_ + path).parent_path());
    std::ofstream(root_ + path) << text;
  }

  // What is read once `file` has changed to `text`; none if no limit was found.
  std::optional<uint64_t> ReadAfter(const std::string& file, std::string_view text) const {
    const auto throttling = Throttling::Find(7, root_);
    Put(file, text);
    return throttling ? throttling->ReadNs() : std::nullopt;
  }

 private:
  std::string root_ = testing::TempDir() + "hotwick-cgroups-XXXXXX";
};

TEST_F(ThrottlingTest, Version2CountsFromTheStartAtTheNearestLimit) {
  Put("/proc/7/cgroup", "0::/pod/app\n");
  Put("/sys/fs/cgroup/pod/app/cpu.max", "max 100000\n");
  Put("/sys/fs/cgroup/pod/app/cpu.stat", "throttled_usec 0\n");
  Put("/sys/fs/cgroup/pod/cpu.max", "50000 100000\n");
  Put("/sys/fs/cgroup/pod/cpu.stat", "nr_throttled 3\nthrottled_usec 100\n");
  EXPECT_EQ(ReadAfter("/sys/fs/cgroup/pod/cpu.stat", "throttled_usec 350\n"), 250'000U);
}

TEST_F(ThrottlingTest, Version1IsFoundAmongOtherControllers) {
  Put("/proc/7/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/app\n0::/app\n");
  Put("/sys/fs/cgroup/cpu/app/cpu.cfs_quota_us", "50000\n");
  Put("/sys/fs/cgroup/cpu/app/cpu.stat", "throttled_time 100\n");
  EXPECT_EQ(ReadAfter("/sys/fs/cgroup/cpu/app/cpu.stat", "throttled_time 350\n"), 250U);
  Put("/sys/fs/cgroup/cpu/app/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(ReadAfter("/sys/fs/cgroup/cpu/app/cpu.stat", "throttled_time 400\n"), std::nullopt);
}

TEST_F(ThrottlingTest, AContainersOwnLimitCountsOnlyForThoseInIt) {
  Put("/proc/self/cgroup", "4:cpu:/docker/ours\n");
  Put("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  Put("/proc/7/cgroup", "4:cpu:/docker/ours\n");
  EXPECT_EQ(ReadAfter("/sys/fs/cgroup/cpu/cpu.stat", "throttled_time 9\n"), 9U);
  Put("/proc/7/cgroup", "4:cpu:/docker/theirs\n");
  EXPECT_EQ(ReadAfter("/sys/fs/cgroup/cpu/cpu.stat", "throttled_time 10\n"), std::nullopt);
}

}  // namespace
}  // namespace hotwick::recorder
