#include "agent/coreclr/method_namer.h"

#include <algorithm>
#include <array>
#include <span>

#include "agent/coreclr/code_layout.h"
#include "agent/coreclr/module_metadata.h"

namespace hotwick::agent::coreclr {
namespace {

constexpr uint32_t kMaxArguments = 32;
constexpr size_t kMaxNesting = 16;
// Deeper type arguments read as their parameters. This also bounds the stack that is used.
constexpr int kMaxArgumentDepth = 6;

// What a type or a method is, and its type arguments.
struct Instance {
  ModuleId module = 0;
  Token token = 0;
  uint32_t count = 0;
  std::array<ClassId, kMaxArguments> arguments{};
};

void NameDynamicMethod(ComObject* info, FunctionId function, MethodName& name) {
  constexpr uint32_t kMaxLetters = 1024;
  std::array<char16_t, kMaxLetters> letters{};
  uint32_t needed = 0;
  info::kGetDynamicFunctionInfo(info, function, nullptr, nullptr, nullptr, kMaxLetters, &needed,
                                letters.data());
  AppendUtf16({letters.data(), letters.size()}, name.text);
  if (name.text.empty()) name.text.Append("DynamicMethod");
  name.is_stub = name.text.view().starts_with("IL_STUB_");
  name.is_dynamic = true;
  name.can_unload = true;
}

}  // namespace

// NOLINTBEGIN(misc-no-recursion): type arguments nest, to kMaxArgumentDepth.
class MethodNamer::Writer {
 public:
  Writer(MethodNamer& namer, ComObject* info, MethodName& name)
      : namer_(namer), info_(info), name_(name), out_(name.text) {}

  void WriteMethod(const Instance& method, ClassId owner) {
    const ModuleMetadata metadata = Open(method.module);
    Name own;
    const auto declaring = metadata.AppendMethodName(method.token, own);
    if (!declaring) return;
    Instance type;
    if (!Describe(owner, type) || type.token != *declaring) {
      type = {method.module, *declaring};
      name_.can_unload = true;  // Its arguments might be collectible.
    }
    WriteType(metadata, type, 0);
    // The JIT calls its helpers where the IL has no call.
    const bool helper =
        out_.view().starts_with("System.Runtime.") && out_.view().ends_with("Helpers");
    if (!helper) name_.call_name = CallNameOf(own.view());
    out_.Append('.');
    AppendSourceName(own.view(), out_);
    WriteArguments(metadata, method, 0, metadata.CountTypeParameters(method.token), 0);
  }

  void WriteClass(ClassId type) { WriteArgument(type, 1); }
  void WriteDefinedType(const Instance& type) { WriteType(Open(type.module), type, 0); }

 private:
  bool Describe(ClassId id, Instance& type) {
    return id != 0 && info::kGetClassIdInfo2(info_, id, &type.module, &type.token, nullptr,
                                             kMaxArguments, &type.count, type.arguments.data());
  }

  ModuleMetadata Open(ModuleId id) {
    const Module module = namer_.ModuleOf(info_, id);
    name_.can_unload |= module.can_unload;
    name_.is_collectible |= module.can_unload;
    return {info_, id, module.tables};
  }

  void WriteType(const ModuleMetadata& metadata, const Instance& type, int depth) {
    std::array<Token, kMaxNesting> nesting;
    size_t levels = 0;
    for (std::optional<Token> level = type.token; level && levels < kMaxNesting;
         level = metadata.EnclosingType(*level)) {
      nesting[levels++] = *level;
    }
    size_t written = 0;
    for (size_t level = levels; level-- > 0;) {
      Name own;
      metadata.AppendTypeName(nesting[level], own);
      const size_t count = std::max(written, metadata.CountTypeParameters(nesting[level]));
      const bool is_the_argument = depth > 0 && level == 0;
      if (IsClosureClass(own.view()) && !is_the_argument) {
        name_.can_unload |= count > written;  // Arguments that are not written are not checked.
      } else {
        if (level + 1 < levels) out_.Append('.');
        AppendSourceName(own.view(), out_);
        WriteArguments(metadata, type, written, count, depth);
      }
      written = count;
    }
  }

  void WriteArguments(const ModuleMetadata& metadata, const Instance& owner, size_t first,
                      size_t end, int depth) {
    for (size_t i = first; i < end && out_.size() < wire::kMaxNameBytes; ++i) {
      out_.Append(i == first ? "<" : ", ");
      const ClassId argument = i < std::min(owner.count, kMaxArguments) ? owner.arguments[i] : 0;
      if (!WriteArgument(argument, depth + 1)) metadata.AppendTypeParameter(owner.token, i, out_);
    }
    if (first < end) out_.Append('>');
  }

  // False, with nothing written, when it is unknown.
  // C# puts the outermost rank first: an int[][,] holds int[,]s.
  bool WriteArgument(ClassId argument, int depth) {
    constexpr uint32_t kPointer = 0x0f;
    constexpr uint32_t kFunctionPointer = 0x1b;
    base::Text<128> ranks;
    uint32_t kind = 0;
    while (argument != 0) {
      ClassId element = 0;
      uint32_t rank = 0;
      if (!info::kIsArrayClass(info_, argument, &kind, &element, &rank) || rank == 0) break;
      for (uint32_t i = 0; i < rank; ++i) ranks.Append(i == 0 ? '[' : ',');
      ranks.Append(']');
      argument = element;
    }
    if (kind == kPointer || kind == kFunctionPointer) {
      // The runtime does not say to what.
      out_.Append("void*");
      name_.can_unload = true;
    } else if (!WriteElement(argument, depth)) {
      return false;
    }
    out_.Append(ranks.view());
    return true;
  }

  bool WriteElement(ClassId argument, int depth) {
    Instance type;
    if (depth > kMaxArgumentDepth || out_.size() == wire::kMaxNameBytes ||
        !Describe(argument, type)) {
      name_.can_unload = true;
      return false;
    }
    const ModuleMetadata metadata = Open(type.module);
    const size_t start = out_.size();
    WriteType(metadata, type, depth);
    const std::string_view written = base::Tail(out_.view(), start);
    const bool shared = written == "System.__Canon";
    const std::string_view keyword = KeywordFor(written);
    if (shared || !keyword.empty()) {
      out_.Truncate(start);
      out_.Append(keyword);
    }
    return out_.size() > start;
  }

  MethodNamer& namer_;
  ComObject* info_;
  MethodName& name_;
  Name& out_;
};
// NOLINTEND(misc-no-recursion)

MethodNamer::Module MethodNamer::ModuleOf(ComObject* info, ModuleId id) {
  if (const Module* known = modules_.Find(id)) return *known;
  Module module;
  uintptr_t base = 0;
  uint32_t flags = 0;
  if (!info::kGetModuleInfo2(info, id, &base, 0, nullptr, nullptr, nullptr, &flags)) return module;
  module.can_unload = (flags & info::kModuleIsCollectible) != 0;
  // What was read around other modules may have been replaced by this one since.
  files_.Forget();
  module.base = base;
  module.flat = (flags & info::kModuleIsFlat) != 0;
  if (const auto metadata = FindMetadata(files_, base, module.flat)) {
    module.tables = MetadataTables::At(files_, *metadata);
  }
  if (modules_.full()) modules_.Clear();
  modules_.Put(id, module);
  return module;
}

void MethodNamer::Locate(ComObject* info, ModuleId id, Token token, MethodName& name) {
  constexpr uint32_t kMaxLetters = 1024;
  const auto tables = ModuleOf(info, id).tables;
  std::array<char16_t, kMaxLetters> path{};
  uint32_t needed = 0;
  if (!tables || !tables->Has(token) ||
      !info::kGetModuleInfo2(info, id, nullptr, kMaxLetters, &needed, path.data(), nullptr,
                             nullptr) ||
      path[0] != '/') {
    return;
  }
  AppendUtf16({path.data(), path.size()}, name.assembly_path);
  name.mvid = tables->ReadMvid();
  name.token = token;
}

bool MethodNamer::MayCall(ComObject* info, FunctionId function, CallName callee) {
  Instance method;
  if (!info::kGetFunctionInfo2(info, function, 0, nullptr, &method.module, &method.token, 0,
                               nullptr, nullptr)) {
    return true;
  }
  const Module module = ModuleOf(info, method.module);
  if (!module.tables || !module.tables->Has(method.token)) return true;
  const auto body =
      AddressInImage(files_, module.base, module.flat, module.tables->BodyOffset(method.token));
  return !body || BodyMayCall(files_, *body, *module.tables, callee);
}

void MethodNamer::DescribeType(ComObject* info, ClassId type, MethodName& name) {
  Writer(*this, info, name).WriteClass(type);
}

void MethodNamer::DescribeDefinition(ComObject* info, ModuleId module, Token method, ClassId owner,
                                     std::span<const ClassId> arguments, MethodName& name) {
  Instance instance{module, method,
                    std::min(static_cast<uint32_t>(arguments.size()), kMaxArguments)};
  std::copy_n(arguments.begin(), instance.count, instance.arguments.begin());
  Writer(*this, info, name).WriteMethod(instance, owner);
}

void MethodNamer::DescribeDefinedType(ComObject* info, ModuleId module, Token type,
                                      MethodName& name) {
  Writer(*this, info, name).WriteDefinedType({module, type});
}

void MethodNamer::Forget() { modules_.Clear(); }

void MethodNamer::Describe(ComObject* info, FunctionId function, MethodName& name) {
  int32_t dynamic = 0;
  if (info::kIsFunctionDynamic(info, function, &dynamic) && dynamic != 0) {
    NameDynamicMethod(info, function, name);
    return;
  }
  Instance method;
  ClassId owner = 0;
  if (!info::kGetFunctionInfo2(info, function, 0, &owner, &method.module, &method.token,
                               kMaxArguments, &method.count, method.arguments.data())) {
    name.can_unload = true;
    return;
  }
  // Before .NET 10 the runtime withholds the class of shared code.
  if (owner == 0 && (runtime_major_ == 8 || runtime_major_ == 9)) {
    owner = ClassOfMethod(memory_, function);
  }
  Writer(*this, info, name).WriteMethod(method, owner);
  Locate(info, method.module, method.token, name);
}

}  // namespace hotwick::agent::coreclr
