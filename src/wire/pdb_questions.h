#pragma once

// What is in a Question's tail, and in its Answer's. It is frozen, like the messages.

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "base/text.h"

namespace hotwick::wire {

enum class PdbTopic : uint16_t {
  kStatements = 0,  // Of the method whose token is `number`, after its first document.
  kLine = 1,        // Where the line `number` is, in each document that has the file's name.
  kDocuments = 2,
};

// Tail: the assembly's path, or its name and ".dll" if it has no file; and then a source file's
// name without its folders.
struct PdbQuestion {
  PdbTopic topic = PdbTopic::kStatements;
  uint16_t path_size = 0;
  uint32_t number = 0;
  std::array<char, 16> mvid{};
};

// An answer is a run of these, each followed by its text. Unknown ones are skipped.
struct PdbFact {
  enum class Kind : uint16_t {
    // One of these two comes first.
    kPdb = 0,
    kNoPdb = 1,
    kCut = 2,        // The rest had no room.
    kStatement = 3,  // It begins at the IL offset `first`, on the line `second`.
    // The text is its path. Of its lines with code, `first` is the nearest before the one that was
    // asked for, and `second` the nearest after; or 0.
    kDocument = 4,
    kPlace = 5,  // In that document: the method `first` has the line at the IL offset `second`.
    // The rest is of that place.
    kKickoff = 6,  // Its method is the state machine of the method `first`.
    kLocal = 7,    // The text names the local `first`. Those of inner scopes come later.
    kHoisted = 8,  // The state machine's field whose name ends in the number `first` is in scope.
  };

  Kind kind = Kind::kNoPdb;
  uint16_t text_size = 0;
  uint32_t first = 0;
  uint32_t second = 0;
};

// Reads an answer, which may be any bytes.
class PdbFacts {
 public:
  struct Entry : PdbFact {
    std::string_view text;
  };

  explicit PdbFacts(std::string_view answer) : rest_(answer) {}

  std::optional<Entry> Next() {
    PdbFact fact;
    if (rest_.size() < sizeof(fact)) return std::nullopt;
    std::memcpy(&fact, rest_.data(), sizeof(fact));
    const std::string_view text = base::Head(base::Tail(rest_, sizeof(fact)), fact.text_size);
    rest_ = base::Tail(rest_, sizeof(fact) + fact.text_size);
    return Entry{fact, text};
  }

  bool Has(PdbFact::Kind kind) const {
    for (PdbFacts facts = *this; const auto fact = facts.Next();) {
      if (fact->kind == kind) return true;
    }
    return false;
  }

 private:
  std::string_view rest_;
};

}  // namespace hotwick::wire
