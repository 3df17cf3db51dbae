#include "agent/coreclr/probes/lines_scope.h"

#include <algorithm>

#include "agent/probe/probes.h"
#include "rewrite/il/method_body.h"

namespace hotwick::agent::coreclr {
namespace {

namespace il = rewrite::il;
using Fact = wire::PdbFact::Kind;
using Kind = il::Variable::Kind;

constexpr int kMaxNesting = 16;
// The name of an argument that has no other. No expression can spell it.
constexpr std::string_view kUnnamed = "<argument>";

bool IsUsedByNumber(size_t index) {
  base::Text<16> name;
  return probes::UsesVariable(name.Append("arg").AppendNumber(index).view());
}

}  // namespace

LineScope::LineScope(ModuleImage& image, Token method, wire::PdbFacts facts)
    : image_(image), method_(method) {
  for (int level = 0; level < kMaxNesting && IsCompilers(type_); ++level) {
    type_ = image_.tables().EnclosingType(type_).value_or(0);
  }
  if (const auto first = wire::PdbFacts(facts).Next(); first && first->kind == Fact::kKickoff &&
                                                       first->first >> 24 == method >> 24 &&
                                                       image_.tables().Has(first->first)) {
    kickoff_ = first->first;
  }
  AddArguments();
  il::MethodBody body;
  const Token signature = body.Read(image_.BodyOf(method)) ? body.header().locals : 0;
  const auto locals = il::TypeList::Counted(image_.SignatureOf(signature)).value_or(il::TypeList{});
  while (const auto fact = facts.Next()) {
    if (fact->kind == Fact::kPlace || fact->kind == Fact::kDocument) break;
    if (fact->kind == Fact::kLocal) AddLocal(*fact, locals);
    if (fact->kind == Fact::kHoisted) AddHoisted(fact->first);
  }
  PreferCapturedArguments();
  AddThis();
}

void LineScope::AddArguments() {
  const auto signature = il::MethodSignature::Read(image_.SignatureOf(method()));
  const uint32_t count = signature ? signature->parameters.size() : 0;
  for (uint32_t index = 0; index < count && index < kMaxArguments; ++index) {
    // A local function is given the variables that it captures after its own arguments.
    if (const Token closure = ClosureIn(signature->parameters[index])) {
      Add({}, {kickoff_ == 0 ? Kind::kArgument : Kind::kNone, index}, closure);
      continue;
    }
    Name spelled;
    image_.definitions().AppendParameterName(method(), index, spelled);
    const std::string_view name = spelled.empty() ? kUnnamed : image_.Keep(spelled.view());
    il::Variable variable{Kind::kArgument, index};
    if (kickoff_ != 0) variable = {Kind::kOwnField, image_.FieldOf(own_type_, name)};
    if (!probes::UsesVariable(name) && !IsUsedByNumber(index)) variable = {};
    Add(name, variable, 0);
    argument_count_ = count_;
  }
}

void LineScope::AddThis() {
  il::Variable self{Kind::kThis};
  Token closure = IsCompilers(own_type_) ? own_type_ : 0;
  if (kickoff_ != 0) {
    self = {Kind::kOwnField, image_.FieldOf(own_type_, "<>4__this")};
    closure = ClosureIn(TypeOfField(self.index));
  }
  if (closure == 0) {
    self_ = self;
  } else {
    Add({}, self, closure);
  }
}

void LineScope::AddLocal(const wire::PdbFacts::Entry& local, const il::TypeList& types) {
  if (local.first < types.size())
    AddNamed(local.text, {Kind::kLocal, local.first}, types[local.first]);
}

// "<total>5__2" is a variable, and "<>8__2" a closure.
void LineScope::AddHoisted(uint32_t number) {
  base::Text<16> ending;
  ending.Append("__").AppendNumber(number);
  for (const Token field : image_.definitions().FieldsOf(own_type_)) {
    const std::string_view name = image_.NameOf(field);
    if (!name.starts_with('<') || !name.ends_with(ending.view())) continue;
    const std::string_view stem = base::Head(name, name.size() - ending.size());
    if (stem.ends_with(">5") || stem == "<>8") {
      AddNamed(base::Tail(base::Head(stem, stem.size() - 2), 1), {Kind::kOwnField, field},
               TypeOfField(field));
    }
  }
}

void LineScope::AddNamed(std::string_view name, il::Variable variable, il::Type type) {
  if (const Token closure = ClosureIn(type)) return Add({}, variable, closure);
  if (name.empty() || !probes::UsesVariable(name)) return;
  // It hides any that came before it.
  std::replace(names_.begin(), names_.begin() + count_, name, kUnnamed);
  Add(name, variable, 0);
}

void LineScope::Add(std::string_view name, il::Variable variable, Token closure) {
  if (count_ == kMaxVariables) return;
  names_[count_] = name;
  variables_[count_] = variable;
  closures_[count_++] = closure;
}

// The method copies such an argument to its closure, and from then on uses only the copy.
void LineScope::PreferCapturedArguments() {
  for (size_t index = argument_count_; index < count_; ++index) {
    if (closures_[index] == 0 || variables_[index].kind == Kind::kArgument) continue;
    for (size_t argument = 0; argument < argument_count_; ++argument) {
      if (image_.FieldOf(closures_[index], names_[argument]) != 0) names_[argument] = kUnnamed;
    }
  }
}

il::Type LineScope::TypeOfField(Token field) { return il::FieldTypeIn(image_.SignatureOf(field)); }

Token LineScope::ClosureIn(il::Type type) {
  const Token token = (type.element() == il::Element::kByRef ? type.Target() : type).Definition();
  return IsTypeDefinition(token) && IsClosureClass(image_.NameOf(token)) ? token : 0;
}

bool LineScope::IsCompilers(Token type) {
  return image_.NameOf(type).starts_with('<') && image_.tables().EnclosingType(type);
}

bool LineScope::ClosureHas(Token closure, std::string_view name, int depth) {
  if (closure == 0 || depth == kMaxNesting) return false;
  for (const Token field : image_.definitions().FieldsOf(closure)) {
    Name own;
    AppendSourceFieldName(image_.NameOf(field), own);
    if (own.view() == name) return true;
    const Token outer = ClosureIn(TypeOfField(field));
    if (outer != closure && ClosureHas(outer, name, depth + 1)) return true;
  }
  return false;
}

bool LineScope::Has(std::string_view name) {
  for (size_t index = 0; index < count_; ++index) {
    if (names_[index] == name || ClosureHas(closures_[index], name, 0)) return true;
  }
  return false;
}

}  // namespace hotwick::agent::coreclr
