#include <gmock/gmock.h>
#include <grp.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "host/os/file.h"
#include "host/os/planted_file.h"
#include "host/os/process_pin.h"
#include "host/os/target_root.h"
#include "host/os/test_support.h"
#include "host/os/unix_socket.h"

namespace hotwick::os {
namespace {

using std::filesystem::create_symlink;
using testing::HasSubstr;

TEST(File, ReadsUpToItsLimit) {
  const ScratchFolder folder;
  const std::string content(40000, 'x');
  const std::string path = folder.Write("file", content);
  EXPECT_EQ(*ReadFile(path, content.size()), content);
  EXPECT_THAT(ReadFile(path, content.size() - 1).error().message, HasSubstr("is larger than"));
}

TEST(File, ErrorsNameTheFileAndTheCause) {
  const ScratchFolder folder;
  const Error missing = ReadFile(folder.Place("absent")).error();
  EXPECT_EQ(missing.error_number, ENOENT);
  EXPECT_THAT(missing.message, HasSubstr("absent: No such file"));
  EXPECT_EQ(WriteAll(Open("/dev/full", O_WRONLY)->get(), "x", "out.wick").error().message,
            "cannot write out.wick: No space left on device");
}

TEST(File, DescriptorsCloseOnExecAndWithTheirLastOwner) {
  int number = -1;
  {
    Fd last;
    {
      auto first = Open("/dev/null", O_RDONLY);
      number = first->get();
      last = std::move(*first);
    }
    EXPECT_EQ(fcntl(number, F_GETFD), FD_CLOEXEC);
  }
  EXPECT_EQ(fcntl(number, F_GETFD), -1);
}

class TargetRootTest : public testing::TestWithParam<TargetRoot::Resolver> {
 protected:
  // The file's content, or the error's message.
  std::string Read(const std::string& path) const {
    const auto content = TargetRoot::At(folder_.Place("root/"), GetParam())->ReadFile(path, 16);
    return content ? *content : content.error().message;
  }

  ScratchFolder folder_;
};

TEST_P(TargetRootTest, FollowsLinksWithinTheRoot) {
  folder_.Write("root/usr/lib/real", "inside");
  create_symlink("usr/lib", folder_.Place("root/lib"));
  create_symlink("/lib/real", folder_.Place("root/opt/absolute"));
  create_symlink("../opt/./absolute", folder_.Place("root/etc/relative"));
  for (const char* path : {"/usr/lib/real", "//lib/./real", "/opt/absolute", "/etc/relative",
                           "/lib/../lib/real", "/../../lib/real"}) {
    EXPECT_EQ(Read(path), "inside") << path;
  }
}

TEST_P(TargetRootTest, NothingLeadsOut) {
  const std::string outside = folder_.Write("outside", "outside");
  create_symlink(outside, folder_.Place("root/absolute"));
  create_symlink("../outside", folder_.Place("root/relative"));
  create_symlink("../..", folder_.Place("root/a/up"));
  for (const char* path : {"/absolute", "/relative", "/../outside", "/a/up/outside"}) {
    EXPECT_THAT(Read(path), HasSubstr("No such file")) << path;
  }
}

TEST_P(TargetRootTest, RefusesWhatIsNotAPlainFileWithoutBlocking) {
  ASSERT_EQ(mkfifo(folder_.Place("root/a/fifo").c_str(), 0600), 0);
  const auto listener = ListenUnix(folder_.Place("root/socket"), SOCK_STREAM);
  for (const char* path : {"/a/fifo", "/a", "/socket"}) {
    EXPECT_THAT(Read(path), HasSubstr("not a regular file")) << path;
  }
  const auto ours = TargetRoot::At("/", GetParam());
  for (const char* path : {"/dev/null", "/proc/self/status"}) {
    EXPECT_THAT(ours->OpenFile(path).error().message, HasSubstr("not a regular file")) << path;
  }
}

TEST_P(TargetRootTest, RefusesLoopsBadNamesAndLargeFiles) {
  create_symlink("loop", folder_.Place("root/loop"));
  folder_.Write("root/large", std::string(17, 'x'));
  EXPECT_THAT(Read("/loop"), HasSubstr("Too many levels"));
  EXPECT_THAT(Read("/large"), HasSubstr("larger than 16 bytes"));
  EXPECT_THAT(Read(std::string("/large\0x", 8)), HasSubstr("Invalid argument"));
  EXPECT_THAT(Read(std::string(5000, '/')), HasSubstr("too long"));
}

INSTANTIATE_TEST_SUITE_P(, TargetRootTest,
                         testing::Values(TargetRoot::Resolver::kKernel,
                                         TargetRoot::Resolver::kByHand));

TEST(TargetRoot, RemovesAChrootFromMappedPaths) {
  const ScratchFolder folder;
  const auto jail = TargetRoot::At(folder.path());
  EXPECT_EQ(jail->OwnPath(folder.path() + "/lib/a.so"), "/lib/a.so");
  EXPECT_EQ(jail->OwnPath(folder.path() + "2/a.so"), folder.path() + "2/a.so");
  EXPECT_EQ(TargetRoot::Of(getpid())->OwnPath("/lib/a.so"), "/lib/a.so");
}

TEST(TargetRoot, OutlivesItsProcess) {
  const ScratchFolder folder;
  const ChildProcess child;
  const auto root = TargetRoot::Of(child.pid());
  child.Signal(SIGKILL);
  EXPECT_FALSE(TargetRoot::Of(child.pid()));
  EXPECT_EQ(*root->ReadFile(folder.Write("file", "text"), 16), "text");
}

constexpr uid_t kStranger = 4321;
constexpr gid_t kItsClub = 4322;

TEST(TargetRoot, OpensOnlyWhatTheProcessMayRead) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can be two users";
  const ScratchFolder folder;
  ASSERT_EQ(chmod(folder.path().c_str(), 0755), 0);
  const ChildProcess child([] {
    if (setgroups(1, &kItsClub) != 0 || setgid(kStranger) != 0 || setuid(kStranger) != 0)
      std::abort();
  });
  const auto root = TargetRoot::Of(child.pid());
  const auto opens = [&](const std::string& name, gid_t group, mode_t mode) {
    const std::string path = folder.Write(name, "text");
    EXPECT_TRUE(chown(path.c_str(), 0, group) == 0 && chmod(path.c_str(), mode) == 0);
    return static_cast<bool>(root->OpenFile(path));
  };
  std::vector<gid_t> own(getgroups(0, nullptr));
  ASSERT_GE(getgroups(static_cast<int>(own.size()), own.data()), 0);
  constexpr gid_t kOurClub = 4323;
  ASSERT_EQ(setgroups(1, &kOurClub), 0);
  EXPECT_TRUE(opens("public", 0, 0644));
  EXPECT_TRUE(opens("club", kItsClub, 0640));
  EXPECT_FALSE(opens("private", 0, 0640));
  EXPECT_FALSE(opens("ours", kOurClub, 0640));
  ASSERT_EQ(mkdir(folder.Place("closed").c_str(), 0700), 0);
  EXPECT_FALSE(opens("closed/public", 0, 0644));
  EXPECT_EQ(geteuid(), 0);
  EXPECT_EQ(Credentials::Of(getpid())->groups, std::vector{kOurClub});
  EXPECT_EQ(setgroups(own.size(), own.data()), 0);
}

TEST(PlantedFile, IsWhatAStrangerHasPutInASharedFolder) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can be two users";
  const ScratchFolder folder;
  const std::string theirs = folder.Write("theirs", "");
  create_symlink("absent", folder.Place("link"));
  create_symlink("link", folder.Place("ours"));
  ASSERT_EQ(chown(theirs.c_str(), kStranger, 0), 0);
  ASSERT_EQ(lchown(folder.Place("link").c_str(), kStranger, 0), 0);
  EXPECT_TRUE(FollowUnlessPlanted(theirs)->exists);
  EXPECT_EQ(FollowUnlessPlanted(folder.Place("ours"))->path, folder.Place("absent"));
  ASSERT_EQ(chmod(folder.path().c_str(), 01777), 0);
  for (const char* name : {"theirs", "link", "ours"}) {
    EXPECT_THAT(FollowUnlessPlanted(folder.Place(name)).error().message, HasSubstr("user 4321"));
  }
  EXPECT_FALSE(FollowUnlessPlanted(folder.Place("absent"))->exists);
}

TEST(ProcessPin, HoldsUntilTheProcessIsReaped) {
  std::optional<ChildProcess> child(std::in_place);
  const ProcessPin pin(child->pid());
  EXPECT_TRUE(pin.HoldsThread(child->pid()));
  EXPECT_FALSE(pin.HoldsThread(gettid()));
  child->Signal(SIGKILL);
  EXPECT_TRUE(pin.Holds());
  child.reset();
  EXPECT_FALSE(pin.Holds());
}

TEST(UnixSocket, AFullBacklogDoesNotHoldAConnect) {
  const ScratchFolder folder;
  const auto listener = ListenUnix(folder.Place("socket"), SOCK_STREAM);
  ASSERT_EQ(listen(listener->get(), 0), 0);
  const auto first = ConnectUnix(folder.Place("socket"), SOCK_STREAM);
  ASSERT_TRUE(first);
  EXPECT_EQ(ConnectUnix(folder.Place("socket"), SOCK_STREAM).error().error_number, EAGAIN);
}

}  // namespace
}  // namespace hotwick::os
