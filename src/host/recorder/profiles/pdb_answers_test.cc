#include "host/recorder/profiles/pdb_answers.h"

#include <gmock/gmock.h>

#include "host/os/test_support.h"
#include "host/symbols/test_pdb.h"
#include "wire/pdb_questions.h"

namespace hotwick::recorder {
namespace {

namespace test_pdb = symbols::test_pdb;
using testing::ElementsAre;
using testing::IsEmpty;
using wire::PdbTopic;

class PdbAnswers : public testing::Test {
 protected:
  std::string Question(PdbTopic topic, uint32_t number, const std::string& file = {}) const {
    wire::PdbQuestion head{topic, static_cast<uint16_t>(assembly_.size()), number};
    head.mvid.fill(build_);
    return std::string(reinterpret_cast<const char*>(&head), sizeof(head)) + assembly_ + file;
  }

  std::vector<std::string> FactsFor(const std::string& question) {
    constexpr std::array kKinds = {"pdb",   "no pdb",  "cut",   "statement", "document",
                                   "place", "kickoff", "local", "hoisted"};
    const std::string answer = AnswerPdbQuestion(getpid(), symbolizer_, question);
    std::vector<std::string> shown;
    for (wire::PdbFacts facts(answer); const auto fact = facts.Next();) {
      shown.push_back(fmt::format("{} {:x} {}{}{}", kKinds.at(static_cast<size_t>(fact->kind)),
                                  fact->first, fact->second, fact->text.empty() ? "" : " ",
                                  fact->text));
    }
    return shown;
  }

  std::vector<std::string> Line(const std::string& file, uint32_t line) {
    return FactsFor(Question(PdbTopic::kLine, line, file));
  }

  os::ScratchFolder folder_;
  std::string assembly_ =
      folder_.Write("A.dll", test_pdb::Assembly("A.pdb", test_pdb::Embed(test_pdb::Pdb())));
  char build_ = 'm';
  symbols::Symbolizer symbolizer_;
};

TEST_F(PdbAnswers, ListsStatementsAndDocuments) {
  EXPECT_THAT(
      FactsFor(Question(PdbTopic::kStatements, test_pdb::kFirstMethod)),
      ElementsAre("pdb 0 0", "document 0 0 /src/A.cs", "statement 2 300", "statement 9 298"));
  EXPECT_THAT(FactsFor(Question(PdbTopic::kStatements, UINT32_MAX)), ElementsAre("pdb 0 0"));
  EXPECT_THAT(FactsFor(Question(PdbTopic::kDocuments, 0)),
              ElementsAre("pdb 0 0", "document 0 0 /src/A.cs", "document 0 0 /src/B.cs"));
}

TEST_F(PdbAnswers, ALineHasTheLocalsThatAreInScopeThere) {
  EXPECT_THAT(Line("A.cs", 300), ElementsAre("pdb 0 0", "document 12a 0 /src/A.cs",
                                             "place 6000001 2", "local 3 0 outer"));
  EXPECT_THAT(Line("A.cs", 298),
              ElementsAre("pdb 0 0", "document 8 300 /src/A.cs", "place 6000001 9",
                          "local 3 0 outer", "local 4 0 inner"));
}

TEST_F(PdbAnswers, ALineOfAStateMachineNamesItsMethodAndItsFields) {
  EXPECT_THAT(Line("B.cs", 7), ElementsAre("pdb 0 0", "document 0 0 /src/B.cs", "place 6000002 0",
                                           "kickoff 6000003 0"));
  EXPECT_THAT(Line("A.cs", 8), ElementsAre("pdb 0 0", "document 0 298 /src/A.cs", "place 6000002 4",
                                           "kickoff 6000003 0", "hoisted 2 0"));
}

TEST_F(PdbAnswers, ALineWithoutCodeHasOnlyItsNeighbours) {
  EXPECT_THAT(Line("A.cs", 100), ElementsAre("pdb 0 0", "document 8 298 /src/A.cs"));
  EXPECT_THAT(Line(".cs", 8), ElementsAre("pdb 0 0"));
}

TEST_F(PdbAnswers, AnotherBuildHasNoPdb) {
  build_ = 'x';
  EXPECT_THAT(Line("A.cs", 300), ElementsAre("no pdb 0 0"));
}

TEST_F(PdbAnswers, ADamagedQuestionHasNoAnswer) {
  const std::string whole = Question(PdbTopic::kDocuments, 0);
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT(FactsFor(whole.substr(0, size)), IsEmpty());
  }
  EXPECT_THAT(FactsFor(Question(PdbTopic{99}, 0)), IsEmpty());
}

}  // namespace
}  // namespace hotwick::recorder
