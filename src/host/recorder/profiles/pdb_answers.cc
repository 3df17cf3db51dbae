#include "host/recorder/profiles/pdb_answers.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "host/os/paths.h"
#include "wire/pdb_questions.h"
#include "wire/probe_plan.h"

namespace hotwick::recorder {
namespace {

using symbols::PortablePdb;
using Kind = wire::PdbFact::Kind;

constexpr uint32_t kFirstMethod = 0x0600'0001;
// These bound the work that one question can cause.
constexpr size_t kMaxReadBytes = size_t{128} << 20;
constexpr uint32_t kMaxDocuments = 1 << 16;
constexpr size_t kMaxPlaces = 256;

class Answer {
 public:
  void Add(Kind kind, uint32_t first = 0, uint32_t second = 0, std::string_view text = {}) {
    // There is always room to say that it is cut.
    if (bytes_.size() + 2 * sizeof(wire::PdbFact) + text.size() > wire::kMaxAnswerBytes) Cut();
    if (!is_cut_) Put({kind, static_cast<uint16_t>(text.size()), first, second}, text);
  }

  void Cut() {
    if (!std::exchange(is_cut_, true)) Put({Kind::kCut}, {});
  }

  bool is_cut() const { return is_cut_; }
  const std::string& bytes() const { return bytes_; }

 private:
  void Put(const wire::PdbFact& fact, std::string_view text) {
    bytes_.append(reinterpret_cast<const char*>(&fact), sizeof(fact)).append(text);
  }

  std::string bytes_;
  bool is_cut_ = false;
};

// What was built on Windows gets slashes.
std::string PathOf(const PortablePdb& pdb, uint32_t document) {
  std::string path = document - 1 < pdb.document_count() ? pdb.DocumentName(document) : "";
  std::ranges::replace(path, '\\', '/');
  return path;
}

// Calls visit(row, path).
template <typename Visit>
void ForEachDocument(const PortablePdb& pdb, Visit visit) {
  for (uint32_t row = 1; row <= std::min(pdb.document_count(), kMaxDocuments); ++row) {
    if (const std::string path = PathOf(pdb, row); !path.empty()) visit(row, path);
  }
}

struct Document {
  struct Place {
    uint32_t method;
    uint32_t offset;
  };

  // A method's first statement on the line stands for it, as for a debugger's breakpoint.
  void Add(uint32_t method, const PortablePdb::Statement& statement, uint32_t wanted) {
    if (statement.line < wanted) {
      before = std::max(before, statement.line);
    } else if (statement.line > wanted) {
      after = after == 0 ? statement.line : std::min(after, statement.line);
    } else if (places.empty() || places.back().method != method) {
      places.push_back({method, statement.offset});
    }
  }

  std::string path;
  uint32_t before = 0;
  uint32_t after = 0;
  std::vector<Place> places;
};

void AddStatements(const PortablePdb& pdb, uint32_t method, Answer& answer) {
  size_t budget = kMaxReadBytes;
  const auto statements = pdb.StatementsOf(method, budget);
  if (!statements.empty()) answer.Add(Kind::kDocument, 0, 0, PathOf(pdb, statements[0].document));
  for (const auto& statement : statements) {
    answer.Add(Kind::kStatement, statement.offset, statement.line);
  }
}

void AddPlace(const PortablePdb& pdb, Document::Place place, Answer& answer) {
  answer.Add(Kind::kPlace, place.method, place.offset);
  if (const uint32_t kickoff = pdb.KickoffOf(place.method)) answer.Add(Kind::kKickoff, kickoff);
  for (const auto& local : pdb.LocalsAt(place.method, place.offset)) {
    answer.Add(Kind::kLocal, local.slot, 0, local.name);
  }
  for (const uint32_t number : pdb.HoistedAt(place.method, place.offset)) {
    answer.Add(Kind::kHoisted, number);
  }
}

void AddLine(const PortablePdb& pdb, std::string_view file, uint32_t line, Answer& answer) {
  std::map<uint32_t, Document> documents;
  ForEachDocument(pdb, [&](uint32_t row, const std::string& path) {
    if (os::FileName(path) == file) documents[row].path = path;
  });
  size_t budget = kMaxReadBytes;
  for (uint32_t i = 0; i < pdb.method_count() && !documents.empty(); ++i) {
    for (const auto& statement : pdb.StatementsOf(kFirstMethod + i, budget)) {
      const auto found = documents.find(statement.document);
      if (found != documents.end()) found->second.Add(kFirstMethod + i, statement, line);
    }
  }
  size_t places = 0;
  for (const auto& [row, document] : documents) {
    answer.Add(Kind::kDocument, document.before, document.after, document.path);
    for (const Document::Place place : document.places) {
      if (++places > kMaxPlaces) answer.Cut();
      if (!answer.is_cut()) AddPlace(pdb, place, answer);
    }
  }
  if (budget == 0) answer.Cut();
}

}  // namespace

std::string AnswerPdbQuestion(pid_t pid, symbols::Symbolizer& symbolizer,
                              std::string_view question) {
  wire::PdbQuestion head;
  if (question.size() < sizeof(head)) return {};
  std::memcpy(&head, question.data(), sizeof(head));
  question.remove_prefix(sizeof(head));
  if (head.path_size > question.size()) return {};
  size_t budget = kMaxReadBytes;
  const auto pdb = symbolizer.OpenPdb(pid, std::string(question.substr(0, head.path_size)),
                                      {head.mvid.data(), head.mvid.size()}, budget);
  Answer answer;
  answer.Add(pdb ? Kind::kPdb : Kind::kNoPdb);
  if (!pdb) return answer.bytes();
  switch (head.topic) {
    case wire::PdbTopic::kStatements:
      AddStatements(*pdb, head.number, answer);
      return answer.bytes();
    case wire::PdbTopic::kLine:
      AddLine(*pdb, question.substr(head.path_size), head.number, answer);
      return answer.bytes();
    case wire::PdbTopic::kDocuments:
      ForEachDocument(*pdb, [&](uint32_t /*row*/, const std::string& path) {
        answer.Add(Kind::kDocument, 0, 0, path);
      });
      return answer.bytes();
  }
  return {};
}

}  // namespace hotwick::recorder
