#include <gtest/gtest.h>

#include "host/attach/coreclr_attach.h"
#include "host/attach/coreclr_ipc.h"
#include "host/attach/coreclr_settings.h"

namespace hotwick::attach::coreclr {
namespace {

using namespace std::string_literals;  // NOLINT(google-build-using-namespace)

TEST(CoreClrIpc, WritesTheAttachRequest) {
  const auto request = AttachProfilerRequest("/é𝒳", "xy");
  ASSERT_TRUE(request);
  EXPECT_EQ(request->size(), 60);
  EXPECT_EQ(request->substr(0, 20), "DOTNET_IPC_V1\0\x3c\0\3\1\0\0"s);
  EXPECT_EQ(request->substr(40), "\5\0\0\0/\0\xe9\0\x35\xd8\xb3\xdc\0\0\2\0\0\0xy"s);
}

TEST(CoreClrIpc, RefusesPathsThatCannotBeSent) {
  EXPECT_FALSE(AttachProfilerRequest("/\xf0", ""));
  EXPECT_FALSE(AttachProfilerRequest(std::string(40000, 'a'), ""));
}

TEST(CoreClrIpc, ReadsOnlyWholeReplies) {
  const std::string reply = "DOTNET_IPC_V1\0\x18\0\xff\xff\0\0\x75\x13\x13\x80"s;
  EXPECT_EQ(ResultInReply(reply), 0x80131375);
  EXPECT_EQ(ResultInReply(reply.substr(0, 23)), std::nullopt);
  EXPECT_EQ(ResultInReply("HTTP/1.1 400 Bad Request\r\n"), std::nullopt);
}

TEST(CoreClrIpc, ListsOnlyListeningDiagnosticSockets) {
  const auto sockets = DiagnosticSockets(
      "Num       RefCount Protocol Flags    Type St Inode Path\n"
      "00: 00000002 00000000 00010000 0001 01   41 /a b/dotnet-diagnostic-1-9-socket\n"
      "00: 00000003 00000000 00000000 0001 03   42 /a b/dotnet-diagnostic-1-9-socket\n"
      "00: 00000002 00000000 00010000 0001 01   43 /run/other\n");
  ASSERT_EQ(sockets.size(), 1);
  EXPECT_EQ(sockets[0].inode, 41);
  EXPECT_EQ(sockets[0].path, "/a b/dotnet-diagnostic-1-9-socket");
}

TEST(CoreClrSettings, NamesTheVariable) {
  EXPECT_EQ(DisablingVariable({{"COMPlus_EnableDiagnostics", "0x0"}}, "_IPC"),
            "COMPlus_EnableDiagnostics=0");
  EXPECT_EQ(DisablingVariable({{"DOTNET_EnableDiagnostics_IPC", "0"}}, "_Profiler"), std::nullopt);
  EXPECT_EQ(DisablingVariable({{"DOTNET_EnableDiagnostics", ""}}, "_IPC"), std::nullopt);
  EXPECT_EQ(DisablingVariable(
                {{"DOTNET_EnableDiagnostics", "1"}, {"COMPlus_EnableDiagnostics", "0"}}, "_IPC"),
            std::nullopt);
}

const std::string kOurs = "/agent.so=" + std::string(kProfilerClassId) + ";";

TEST(CoreClrLaunch, KeepsOtherProfilersAndAddsItselfOnce) {
  Environment environment = {{"CORECLR_ENABLE_PROFILING", "1"},
                             {"CORECLR_PROFILER_PATH_64", "/main.so"},
                             {"CORECLR_ENABLE_NOTIFICATION_PROFILERS", "1"},
                             {"CORECLR_NOTIFICATION_PROFILERS_64", "/other.so={1};"}};
  Environment expected = environment;
  expected["CORECLR_NOTIFICATION_PROFILERS"] = kOurs;
  expected["DOTNET_RichDebugInfo"] = "1";
  expected["CORECLR_NOTIFICATION_PROFILERS_64"] = kOurs + "/other.so={1};";
  for (int launch = 0; launch < 2; ++launch) {
    AddCoreClrLaunchVariables("/agent.so", environment);
    EXPECT_EQ(environment, expected);
  }
}

TEST(CoreClrLaunch, DoesNotTurnOnProfilersThatWereOff) {
  Environment environment = {{"CORECLR_ENABLE_NOTIFICATION_PROFILERS", "0"},
                             {"CORECLR_NOTIFICATION_PROFILERS", "/other.so={1};"}};
  AddCoreClrLaunchVariables("/agent.so", environment);
  EXPECT_EQ(environment, (Environment{{"CORECLR_ENABLE_NOTIFICATION_PROFILERS", "1"},
                                      {"CORECLR_NOTIFICATION_PROFILERS", kOurs},
                                      {"DOTNET_RichDebugInfo", "1"}}));
}

TEST(CoreClrLaunch, LoadsTheProberFirst) {
  Environment environment;
  AddCoreClrLaunchVariables("/agent.so", environment);
  AddCoreClrProberVariables("/agent.so", environment);
  EXPECT_EQ(environment["CORECLR_NOTIFICATION_PROFILERS"],
            "/agent.so=" + std::string(kProberClassId) + ";" + kOurs);
}

TEST(CoreClrLaunch, KeepsTheUsersChoiceOfDebugInfo) {
  for (const char* name : {"DOTNET_RichDebugInfo", "COMPlus_RichDebugInfo"}) {
    Environment environment = {{name, "0"}};
    AddCoreClrLaunchVariables("/agent.so", environment);
    EXPECT_EQ(environment, (Environment{{"CORECLR_ENABLE_NOTIFICATION_PROFILERS", "1"},
                                        {"CORECLR_NOTIFICATION_PROFILERS", kOurs},
                                        {name, "0"}}));
  }
}

}  // namespace
}  // namespace hotwick::attach::coreclr
