#include "host/recorder/session.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "base/clock.h"
#include "host/os/unix_socket.h"
#include "wire/messages.h"

namespace hotwick::recorder {
namespace {

using base::kNsPerSecond;

// This process stands in for a target whose sampling never begins.
class StartingSession : public ::testing::Test, public Session::Owner {
 protected:
  StartingSession() : previous_handler_(signal(SIGURG, [](int) {})) {
    std::array<int, 2> ends{};
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends.data()), 0);
    agent_ = os::Fd(ends[0]);
    session_.emplace(*this, os::Fd(ends[1]),
                     recording::Process{.pid = static_cast<uint32_t>(getpid())}, 0);
  }
  ~StartingSession() override { (void)signal(SIGURG, previous_handler_); }

  recording::Writer& writer() override { std::abort(); }
  symbols::Symbolizer& symbolizer() override { std::abort(); }
  Deaths& deaths() override { std::abort(); }
  const Settings& settings() const override { return settings_; }

  std::string RefusalAt(uint64_t seconds) {
    session_->Tick(seconds * kNsPerSecond);
    return session_->refusal().value_or(Error{}).message;
  }

  sighandler_t previous_handler_;
  Settings settings_{.cpu = false};
  os::Fd agent_;
  std::optional<Session> session_;
};

TEST_F(StartingSession, ASilentAgentIsGivenUpSoon) {
  EXPECT_EQ(RefusalAt(4), "");
  EXPECT_THAT(RefusalAt(6), ::testing::HasSubstr("did not answer"));
}

TEST_F(StartingSession, AnAgentThatHasGreetedMayWaitLongForItsRuntime) {
  ASSERT_TRUE(os::Send(agent_.get(), wire::BytesOf(wire::Hello{.signal = SIGURG})));
  session_->OnReadable(kNsPerSecond);
  EXPECT_EQ(RefusalAt(30), "");
  EXPECT_THAT(RefusalAt(32), ::testing::HasSubstr("within 30 s"));
}

}  // namespace
}  // namespace hotwick::recorder
