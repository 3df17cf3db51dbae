#pragma once

#include <array>
#include <span>
#include <string_view>

#include "agent/coreclr/probes/weave_image.h"

namespace hotwick::agent::coreclr {

// What the source can name at one place in a method, and where the compiler has put it. Of that,
// only what the plan's expressions use is kept.
class LineScope {
 public:
  // `facts` are those that follow the place's own.
  LineScope(ModuleImage& image, Token method, wire::PdbFacts facts);

  // As the user knows them, and not a state machine or a closure.
  Token type() const { return type_; }
  Token method() const { return kickoff_ != 0 ? kickoff_ : method_; }

  rewrite::il::Variable self() const { return self_; }
  // The arguments come first. A closure has no name: variables are to be looked for in it.
  std::span<const rewrite::il::Variable> variables() const { return {variables_.data(), count_}; }
  std::span<const std::string_view> names() const { return {names_.data(), count_}; }
  size_t argument_count() const { return argument_count_; }

  // Leaves out the fields of type().
  bool Has(std::string_view name);

 private:
  static constexpr size_t kMaxVariables = rewrite::il::kMaxValues - rewrite::il::kFirstVariable;
  static constexpr size_t kMaxArguments = kMaxVariables / 2;

  void AddArguments();
  void AddThis();
  void AddLocal(const wire::PdbFacts::Entry& local, const rewrite::il::TypeList& types);
  void AddHoisted(uint32_t number);
  void AddNamed(std::string_view name, rewrite::il::Variable variable, rewrite::il::Type type);
  void Add(std::string_view name, rewrite::il::Variable variable, Token closure);
  void PreferCapturedArguments();

  rewrite::il::Type TypeOfField(Token field);
  // 0 unless the compiler made the type to hold variables.
  Token ClosureIn(rewrite::il::Type type);
  bool IsCompilers(Token type);
  bool ClosureHas(Token closure, std::string_view name, int depth);

  ModuleImage& image_;
  const Token method_;
  const Token own_type_ = image_.ParentOf(method_);
  Token type_ = own_type_;
  Token kickoff_ = 0;
  rewrite::il::Variable self_;
  std::array<rewrite::il::Variable, kMaxVariables> variables_{};
  std::array<std::string_view, kMaxVariables> names_{};
  std::array<Token, kMaxVariables> closures_{};
  size_t count_ = 0;
  size_t argument_count_ = 0;
};

}  // namespace hotwick::agent::coreclr
