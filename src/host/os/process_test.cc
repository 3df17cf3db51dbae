#include "host/os/process.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <thread>

#include "host/os/test_support.h"
#include "host/os/unix_socket.h"

namespace hotwick::os {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::chrono::seconds kPatience(10);

TEST(Process, StatusGivesIdsStateAndSignals) {
  const ChildProcess child([] {
    prctl(PR_SET_NAME, "a b\tc");
    if (std::signal(SIGQUIT, [](int) {}) == SIG_ERR) std::abort();
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGRTMAX);
    pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
    if (raise(SIGRTMAX) != 0) std::abort();
  });
  child.Signal(SIGSTOP);
  const TaskStatus status = *ReadTaskStatus(child.pid());
  EXPECT_EQ(status.name, "a b\tc");
  EXPECT_EQ(status.state, 'T');
  EXPECT_EQ(status.process_id, child.pid());
  EXPECT_EQ(status.own_id, child.pid());
  EXPECT_EQ(status.parent_id, getpid());
  EXPECT_EQ(status.uid, geteuid());
  EXPECT_EQ(status.gid, getegid());
  EXPECT_TRUE(HasSignal(status.caught_signals, SIGQUIT));
  EXPECT_FALSE(HasSignal(status.blocked_signals, SIGQUIT));
  EXPECT_TRUE(HasSignal(status.blocked_signals & status.pending_signals, SIGRTMAX));
}

TEST(Process, ListsProcessesAndThreads) {
  EXPECT_THAT(ListProcesses(), Contains(getpid()));
  std::thread([] {
    EXPECT_THAT(ListThreads(getpid()), Contains(gettid()));
    EXPECT_EQ(ReadTaskStatus(gettid())->process_id, getpid());
  }).join();
  EXPECT_TRUE(ListThreads(INT32_MAX).empty());
  EXPECT_EQ(ReadTaskStatus(INT32_MAX).error().error_number, ENOENT);
}

TEST(Process, FindsADescriptorByItsLink) {
  const ScratchFolder folder;
  const std::string path = folder.Write("held", "x");
  const auto is_held = [&](const std::string& link) { return link == path; };
  EXPECT_EQ(FindDescriptor(getpid(), is_held), std::nullopt);
  const auto file = Open(path, O_PATH);
  EXPECT_EQ(FindDescriptor(getpid(), is_held), file->get());
  EXPECT_EQ(FindDescriptor(INT32_MAX, is_held), std::nullopt);
}

TEST(Process, MappingsKeepSpacesAndMarkDeletedFiles) {
  const ScratchFolder folder;
  const std::string path = folder.Write("two  words.so", "x");
  const ChildProcess child([&] { MapAsCode(path); });
  for (const bool deleted : {false, true}) {
    const std::vector<Mapping> mappings = *ReadMappings(child.pid());
    const auto mapping = std::ranges::find(mappings, path, &Mapping::path);
    ASSERT_NE(mapping, mappings.end());
    EXPECT_TRUE(mapping->executable);
    EXPECT_EQ(mapping->end - mapping->start, getpagesize());
    EXPECT_EQ(mapping->deleted, deleted);
    std::filesystem::remove(path);
  }
}

TEST(Process, CommandLineAndEnvironmentKeepEmptyValues) {
  const RunningProgram shell("/bin/sh", {"", "two words"}, {"EMPTY=", "PAIR=a=b"});
  EXPECT_THAT(*ReadCommandLine(shell.pid()),
              ElementsAre("/bin/sh", "-c", testing::_, "", "two words"));
  EXPECT_THAT(*ReadEnvironment(shell.pid()),
              ElementsAre(testing::Pair("EMPTY", ""), testing::Pair("PAIR", "a=b")));
}

TEST(UnixSocket, TalksThroughAPathLongerThanAnAddress) {
  const ScratchFolder folder;
  const std::string path = folder.Place(std::string(150, 'd') + "/socket");
  const auto listener = ListenUnix(path, SOCK_SEQPACKET);
  const auto client = ConnectUnix(path, SOCK_SEQPACKET);
  ASSERT_TRUE(WaitReadable(listener->get(), kPatience));
  const Fd server(accept(listener->get(), nullptr, nullptr));
  EXPECT_EQ(PeerCredentials(server.get())->pid, getpid());
  EXPECT_EQ(Receive(server.get(), 16, std::chrono::milliseconds(1)).error().error_number,
            ETIMEDOUT);
  ASSERT_TRUE(Send(client->get(), "hello"));
  EXPECT_EQ(*Receive(server.get(), 16, kPatience), "hello");
}

TEST(UnixSocket, ErrorsNameTheCause) {
  const ScratchFolder folder;
  const std::string path = folder.Place("socket");
  EXPECT_EQ(ConnectUnix(path, SOCK_STREAM).error().error_number, ENOENT);
  ASSERT_TRUE(ListenUnix(path, SOCK_STREAM));
  EXPECT_EQ(ConnectUnix(path, SOCK_STREAM).error().error_number, ECONNREFUSED);
  EXPECT_THAT(ListenUnix(folder.Place(std::string(150, 's')), SOCK_STREAM).error().message,
              HasSubstr("too long for a socket"));
}

std::pair<Fd, Fd> SocketPair() {
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
  return {Fd(ends[0]), Fd(ends[1])};
}

TEST(UnixSocket, AClosedPeerIsAnEndAndAnErrorButNoSignal) {
  const Fd ours = SocketPair().first;
  EXPECT_EQ(*Receive(ours.get(), 16, kPatience), "");
  EXPECT_EQ(Send(ours.get(), "x").error().error_number, EPIPE);
}

TEST(UnixSocket, PassesADescriptor) {
  const ScratchFolder folder;
  const auto [sender, receiver] = SocketPair();
  ASSERT_TRUE(Send(sender.get(), "x", Open(folder.Write("file", "passed"), O_RDONLY)->get()));
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  char byte = 0;
  iovec data{&byte, 1};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  ASSERT_EQ(recvmsg(receiver.get(), &message, 0), 1);
  ASSERT_EQ(message.msg_controllen, control.size());
  int number = -1;
  std::memcpy(&number, control.data() + CMSG_LEN(0), sizeof(number));
  const Fd passed(number);
  EXPECT_EQ(*ReadFile(fmt::format("/proc/self/fd/{}", passed.get())), "passed");
}

}  // namespace
}  // namespace hotwick::os
