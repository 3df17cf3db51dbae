#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>

#include "rewrite/il/editor.h"
#include "rewrite/il/values.h"

namespace hotwick::rewrite::il {

// A number that is known now, or one that woven code has in a local.
struct Word {
  uint32_t constant = 0;
  std::optional<Local> local;
};

struct Report {
  Word site;
  Occasion occasion;
  Word ticket;                 // A local of 64 bits.
  std::optional<Label> fault;  // Where Next::kMakeFault leads.
};

// Writes the calls of Natives. But for the result, each leaves the stack as it found it.
class NativeCalls {
 public:
  explicit NativeCalls(Editor& editor) : editor_(editor), code_(editor.code()) {}

  void Push(const Word& word);
  // The arguments are on the stack.
  template <typename Result, typename... Parameters>
  void Call(Result (*native)(Parameters...)) {
    CallAddress(reinterpret_cast<uintptr_t>(native), Transition::kNone,
                {ElementFor<Result>(), ElementFor<Parameters>()...});
  }

  // The site of the running instantiation. The method's type arguments are its own, and then those
  // of the type that it is in beyond what `type` has: a state machine's.
  Word FindSite(uint32_t site, const DeclaringType& type);
  void BranchUnlessWanted(const Word& site, Label target);
  void MakeReport(const Report& report, const Values& values);

 private:
  enum class Transition : bool { kNone, kNormal };

  template <typename T>
  static constexpr Element ElementFor() {
    if constexpr (std::is_void_v<T>) {
      return Element::kVoid;
    } else {
      return sizeof(T) == 8 ? Element::kI8 : Element::kI4;
    }
  }

  // `types` are the result's and the parameters'. There follow `words` more of those.
  void CallAddress(uintptr_t address, Transition transition, std::initializer_list<Element> types,
                   uint32_t words = 0);
  void PushClassId(Token type);
  void PushInstantiation(uint32_t site, const DeclaringType& type, uint32_t count);
  void PushValue(const Slot& slot);

  struct Scratch {
    Local tries;
    Local errand;
    Local next;
  };

  Editor& editor_;
  Assembler& code_;
  Token no_transition_ = 0;
  Token to_class_id_ = 0;
  std::optional<Scratch> scratch_;
};

}  // namespace hotwick::rewrite::il
