#include "agent/coreclr/last_words.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <string>

#include "agent/core/death_watch.h"
#include "agent/signal/death.h"
#include "wire/crash_records.h"

namespace hotwick::agent::coreclr {
namespace {

// This program stands in for the runtime.
ssize_t Say(int fd, std::string_view text) { return write(fd, text.data(), text.size()); }

TEST(LastWords, WhatTheDyingThreadWritesElsewhereIsNotRead) {
  std::array<int, 2> recorder{};
  std::array<int, 2> errors{};
  std::array<int, 2> probe{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, recorder.data()), 0);
  ASSERT_EQ(pipe(errors.data()), 0);
  ASSERT_EQ(pipe(probe.data()), 0);
  struct stat identity = {};
  ASSERT_EQ(fstat(recorder[0], &identity), 0);
  void* unreadable = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  ListenForLastWords(reinterpret_cast<const void*>(Say));
  const DeathWatch watch(Channel(), true);
  g_death.socket = recorder[0];
  g_death.socket_inode = identity.st_ino;
  Say(errors[1], "Fatal error.");
  EXPECT_EQ(Say(probe[1], "x"), 1);
  EXPECT_EQ(Say(probe[1], {static_cast<const char*>(unreadable), 1}), -1);
  Say(errors[1], "\n");

  std::string heard;
  for (wire::Dying message; recv(recorder[1], &message, sizeof(message), 0) > 0;) {
    heard += message.words.view();
  }
  EXPECT_EQ(heard, "Fatal error.\n");
}

}  // namespace
}  // namespace hotwick::agent::coreclr
