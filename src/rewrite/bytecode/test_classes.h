#pragma once

// For tests: a maker of small class files, and a chooser that wants probes everywhere.

#include <string>
#include <utility>
#include <vector>

#include "rewrite/bytecode/instruction.h"
#include "rewrite/bytecode/weaver.h"

namespace hotwick::bytecode::test_classes {

inline Bytes AsBytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string U1(std::initializer_list<int> numbers) {
  std::string text;
  for (const int number : numbers) text += static_cast<char>(number);
  return text;
}

inline std::string U2(std::initializer_list<size_t> numbers) {
  std::string text;
  for (const size_t number : numbers) {
    text += {static_cast<char>(number >> 8), static_cast<char>(number)};
  }
  return text;
}

inline std::string U4(size_t number) { return U2({number >> 16, number}); }

struct Method {
  std::string name = "run";
  std::string descriptor = "()V";
  size_t access = kAccStatic;
  size_t max_locals = 4;
  std::string code = U1({kReturn});
  std::string handlers;
  std::vector<std::pair<std::string, std::string>> tables;
};

class ClassMaker {
 public:
  size_t Text(const std::string& text) { return Add(Tag::kUtf8, U2({text.size()}) + text); }
  size_t Class(const std::string& name) { return Add(Tag::kClass, U2({Text(name)})); }
  size_t Member(Tag tag, const std::string& owner, const std::string& name,
                const std::string& descriptor) {
    return Add(tag, U2({Class(owner), Add(Tag::kNameAndType, U2({Text(name), Text(descriptor)}))}));
  }

  void AddMethod(const Method& method) {
    std::string code = U2({4, method.max_locals}) + U4(method.code.size()) + method.code +
                       U2({method.handlers.size() / 8}) + method.handlers +
                       U2({method.tables.size()});
    for (const auto& [name, body] : method.tables) code += Attribute(name, body);
    methods_ += U2({method.access, Text(method.name), Text(method.descriptor)});
    methods_ += method.code.empty() ? U2({0}) : U2({1}) + Attribute("Code", code);
    ++method_count_;
  }

  std::string Finish(size_t version = 52) {
    const std::string head = U2({1, Class("Sample"), Class("java/lang/Object"), 0, 0});
    const std::string source = Attribute("SourceFile", U2({Text("Sample.java")}));
    return U4(0xcafebabe) + U2({0, version, count_}) + pool_ + head + U2({method_count_}) +
           methods_ + U2({1}) + source;
  }

 private:
  size_t Add(Tag tag, const std::string& body) {
    pool_ += static_cast<char>(tag) + body;
    return count_++;
  }
  std::string Attribute(const std::string& name, const std::string& body) {
    return U2({Text(name)}) + U4(body.size()) + body;
  }

  std::string pool_;
  std::string methods_;
  size_t count_ = 1;
  size_t method_count_ = 0;
};

// A constructor that branches before super, a switch, a handler, fields, and every kind of table.
inline std::string Sample() {
  ClassMaker maker;
  const std::string field = U2({maker.Member(Tag::kField, "Sample", "total", "J")});
  const std::string super = U2({maker.Member(Tag::kMethod, "java/lang/Object", "<init>", "()V")});
  maker.AddMethod({.name = "<init>",
                   .descriptor = "(I)V",
                   .access = 0,
                   .code = U1({kIload, 1, kIfeq, 0, 3, kAload, 0, kInvokespecial}) + super +
                           U1({kAload, 0, kLconst0, kPutfield}) + field + U1({kReturn}),
                   .tables = {{"StackMapTable", U2({1}) + U1({5})},
                              {"LineNumberTable", U2({2, 0, 1, 13, 2})}}});
  const std::string variable = U2({0, 28, maker.Text("key"), maker.Text("I"), 1});
  maker.AddMethod(
      {.descriptor = "(I)J",
       .access = 0,
       .code = U1({kIload, 1, kTableswitch, 0}) + U4(18) + U4(0) + U4(0) + U4(18) +
               U1({kAload, 0, kGetfield}) + field +
               U1({kIreturn + 1, kAstore3, kAconstNull, kAthrow}),
       .handlers = U2({20, 26, 26, 0}),
       .tables = {{"StackMapTable",
                   U2({2}) + U1({20, 64 + 5, 7}) + U2({maker.Class("java/lang/Throwable")})},
                  {"LineNumberTable", U2({3, 0, 10, 20, 11, 26, 12})},
                  {"LocalVariableTable", U2({1}) + variable},
                  {"RuntimeVisibleTypeAnnotations",
                   U2({1}) + U1({0x47}) + U2({22}) + U1({0, 0}) + U2({maker.Text("LMark;"), 0})}}});
  return maker.Finish();
}

class Everywhere final : public Chooser {
 public:
  static constexpr uint32_t kSite = 0x7abc'8def;

  explicit Everywhere(MethodProbes probes) : probes_(probes) { probes_.site = kSite; }

  MethodProbes ForMethod(const Member& method) override {
    return method.name == spared ? MethodProbes{} : probes_;
  }
  bool WantsLine(const Member& /*method*/, uint16_t /*line*/) override { return true; }
  std::optional<Place> AtLine(const Member& /*method*/, uint16_t line,
                              std::span<Variable> variables) override {
    logged.emplace_back(line, std::vector(variables.begin(), variables.end()));
    return Place{kSite, line};
  }
  std::optional<Place> AtField(const Member& /*method*/, const FieldAccess& access) override {
    return Place{kSite, access.is_write ? 1U : 0U};
  }
  void Woven(const Member& /*method*/, bool outgrew_jit) override {
    ++woven;
    if (outgrew_jit) ++outgrown;
  }
  void Refused(const Member& method, Refusal refusal) override {
    refused.emplace_back(method.name, refusal);
  }

  std::optional<std::string_view> spared;  // A method's name.
  std::vector<std::pair<uint16_t, std::vector<Variable>>> logged;
  std::vector<std::pair<std::string_view, Refusal>> refused;
  size_t woven = 0;
  size_t outgrown = 0;

 private:
  MethodProbes probes_;
};

}  // namespace hotwick::bytecode::test_classes
