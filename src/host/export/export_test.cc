#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "host/analysis/test_events.h"
#include "host/export/chrome.h"
#include "host/export/collapsed.h"
#include "host/export/jsonl.h"
#include "host/export/otlp.h"
#include "host/export/output.h"
#include "host/export/sqlite.h"
#include "host/recording/probe_events.h"

namespace hotwick::exports {
namespace {

namespace fs = std::filesystem;
using analysis::Event;
using recording::EventKind;
using testing::HasSubstr;
using testing::Not;

class Export : public testing::Test {
 protected:
  Export() { EXPECT_NE(mkdtemp(folder_.data()), nullptr); }
  ~Export() override { fs::remove_all(folder_); }

  std::string Path(const std::string& name = "out") const { return folder_ + "/" + name; }
  std::string Content() const { return *os::ReadFile(Path()); }
  auto FileCount() const { return std::distance(fs::directory_iterator(folder_), {}); }

  static Status Write(const std::string& path, std::string_view bytes) {
    Result<Output> output = Output::Open(path);
    if (!output) return output.error();
    output->Append(bytes);
    return output->Finish();
  }

  std::string Collapsed(const recording::Recording& recording, CollapsedRoots roots) const {
    Result<Output> output = Output::Open(Path());
    WriteCollapsed(recording, roots, *output);
    EXPECT_TRUE(output->Finish());
    return Content();
  }

  // The first value of the answer.
  std::string Ask(const char* query) const {
    sqlite3* database = nullptr;
    sqlite3_open(Path().c_str(), &database);
    std::string answer;
    const auto keep = [](void* into, int, char** values, char**) {
      *static_cast<std::string*>(into) = values[0] != nullptr ? values[0] : "NULL";
      return 1;
    };
    sqlite3_exec(database, query, keep, &answer, nullptr);
    sqlite3_close(database);
    return answer;
  }

 private:
  std::string folder_ = testing::TempDir() + "hotwick-export-XXXXXX";
};

TEST_F(Export, AnUnfinishedOutputLeavesTheOldFileAndNothingElse) {
  ASSERT_TRUE(Write(Path(), "old"));
  Output::Open(Path())->Append(std::string(size_t{1} << 20, 'x'));
  EXPECT_EQ(Content(), "old");
  EXPECT_EQ(FileCount(), 1);
}

TEST_F(Export, ReplacingKeepsLinksAndPermissions) {
  fs::create_symlink("out", Path("link"));
  ASSERT_TRUE(Write(Path("link"), "old"));
  fs::permissions(Path(), fs::perms::owner_read | fs::perms::owner_write);
  ASSERT_TRUE(Write(Path("link"), "new"));
  EXPECT_TRUE(fs::is_symlink(Path("link")));
  EXPECT_EQ(Content(), "new");
  EXPECT_EQ(fs::status(Path()).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Export, WritesIntoAFifo) {
  ASSERT_EQ(mkfifo(Path().c_str(), 0600), 0);
  const Result<os::Fd> reader = os::Open(Path(), O_RDONLY | O_NONBLOCK);
  ASSERT_TRUE(Write(Path(), "text"));
  std::string received(8, '\0');
  received.resize(read(reader->get(), received.data(), received.size()));
  EXPECT_EQ(received, "text");
}

TEST_F(Export, NamesTheOutputThatItCannotWrite) {
  EXPECT_EQ(Write(Path("no/out"), "").error().message,
            "cannot write " + Path("no/out") + ": No such file or directory");
  EXPECT_EQ(Write(Path(""), "").error().error_number, EISDIR);
  EXPECT_EQ(Write("/dev/full", "text").error().error_number, ENOSPC);
}

TEST_F(Export, CollapsedMergesByNameAndAddsRootsOnlyOnRequest) {
  analysis::TestRecording recording;
  recording.Add({"A.main", "A.a"}, 1);
  recording.AddFrames({{.name = "A.main", .tier = 4}, {.name = "A.a"}}, 2, 1);
  EXPECT_EQ(Collapsed(recording, {}), "A.main;A.a 3\n");
  EXPECT_EQ(Collapsed(recording, {.processes = true}), "java (pid 100);A.main;A.a 3\n");
  EXPECT_EQ(Collapsed(recording, {.threads = true}),
            "main (tid 101);A.main;A.a 1\npool-1 (tid 102);A.main;A.a 2\n");
}

TEST_F(Export, NamesBreakNoLine) {
  analysis::TestRecording recording;
  recording.threads[0].name = "a\"\xff";
  recording.Add({"a;b\nc 5", ""}, 2);
  EXPECT_EQ(Collapsed(recording, {}), "a:b\\nc 5;[unknown] 2\n");

  Result<Output> output = Output::Open(Path());
  WriteJsonl(recording, *output);
  ASSERT_TRUE(output->Finish());
  EXPECT_EQ(Content(), R"({"type":"cpu","time_ns":1000,"pid":100,"tid":101,"thread":"a\")"
                       "\uFFFD"
                       R"(","weight":2,"stack":["a;b\nc 5",""]})"
                       "\n");
}

TEST_F(Export, SqliteHasATableForEveryKind) {
  analysis::TestEvents recording;
  recording.settings.groups.Add(recording::kProbeGroup);
  for (size_t kind = 0; kind < wire::kEventKinds; ++kind) {
    recording.Post(static_cast<EventKind>(kind), {.weight = 2,
                                                  .stack = {"A.a", "A.b", "A.a"},
                                                  .texts = {"x'\n", "{}"},
                                                  .numbers = {7, wire::kNotKnown}});
  }
  Result<Output> output = Output::Open(Path());
  ASSERT_TRUE(WriteSqlite(recording, *output));
  ASSERT_TRUE(output->Finish());
  EXPECT_EQ(Ask("SELECT count(DISTINCT type) FROM events"), std::to_string(wire::kEventKinds));
  EXPECT_EQ(Ask("SELECT method || details || calls FROM summary"), "x'\\n{}7");
  EXPECT_EQ(Ask("SELECT heap_before FROM gc"), "NULL");
  EXPECT_EQ(Ask("SELECT total FROM hot_methods WHERE event = 'probe' AND method = 'A.a'"), "2");
  EXPECT_EQ(Ask("SELECT sum(repeated) FROM hit JOIN stack_frames USING (stack_id)"), "1");
}

TEST_F(Export, JsonlFlattensACrashWhateverWasRecorded) {
  analysis::TestEvents recording;
  recording.settings.groups = {};
  recording.Post(EventKind::kCrash, {.stack = {"A.a", "strlen"},
                                     .texts = {"SIGSEGV", "", R"({"address":"0x8"})"},
                                     .numbers = {11, wire::kNotKnown}});
  recording.Post(EventKind::kOutOfMemory, {.texts = {"heap", "", "{damaged"}});
  const auto lines = [&](const std::vector<Event>& wanted) {
    Result<Output> output = Output::Open(Path());
    WriteJsonl(recording, *output, wanted);
    EXPECT_TRUE(output->Finish());
    return *os::ReadFile(Path());
  };
  EXPECT_NE(lines({}).find(R"("name":"SIGSEGV","address":"0x8","signal":11,"stack":["A.a",)"),
            std::string::npos);
  EXPECT_NE(lines({}).find(R"("name":"heap","details":"{damaged")"), std::string::npos);
  EXPECT_EQ(lines({Event::kCrash}), lines({}));
  EXPECT_EQ(lines({Event::kRuntime}), "");
}

TEST_F(Export, ATraceGivesARowToEachSliceThatOverlaps) {
  analysis::TestEvents recording;
  recording.Collect(0, 100, "first");
  recording.Collect(50, 100, "second");
  recording.Collect(100, 10, "third");
  const Result<TraceContent> content = ChooseTraceContent(recording, {Event::kRuntime});
  ASSERT_TRUE(content);
  Result<Output> output = Output::Open(Path());
  WriteChromeTrace(recording, *content, *output);
  ASSERT_TRUE(output->Finish());
  EXPECT_THAT(Content(), HasSubstr(R"("first"},"pid":100,"tid":8388611})"));
  EXPECT_THAT(Content(), HasSubstr(R"("second"},"pid":100,"tid":8388612})"));
  EXPECT_THAT(Content(), HasSubstr(R"("third"},"pid":100,"tid":8388611})"));
}

TEST_F(Export, OtlpHoldsOnlyWhatIsAskedForAndTakesTheCallersAttributes) {
  analysis::TestEvents recording;
  recording.Wait(0, 0, 10, 1, {"A.waits"});
  recording.Throw(1, {"A.throws"}, {"Oops"});
  const Result<std::string> data =
      EncodeOtlp(recording, {.events = {Event::kLocks}, .resource = {{"service.name", "shop"}}});
  ASSERT_TRUE(data);
  EXPECT_THAT(*data, testing::AllOf(HasSubstr("A.waits"), HasSubstr("shop")));
  EXPECT_THAT(*data, Not(testing::AnyOf(HasSubstr("A.throws"), HasSubstr("unknown_service"))));
}

}  // namespace
}  // namespace hotwick::exports
