#include "agent/coreclr/probes/method_finder.h"

#include <algorithm>
#include <array>

#include "agent/coreclr/probes/definitions.h"
#include "agent/probe/probes.h"
#include "rewrite/il/natives.h"

namespace hotwick::agent::coreclr {
namespace {

constexpr int kMaxBases = 64;

// How the names begin of the core library's methods that compiled code calls by itself, or that
// woven code calls. A probe there would run inside itself, or inside the dispatch of an exception.
constexpr std::array<std::string_view, 17> kRuntimesOwn = {
    "Internal.Runtime.",
    "System.Buffer.",
    "System.ModuleHandle.",
    "System.Runtime.CompilerServices.",
    "System.Runtime.EH.",
    "System.Runtime.ExceptionServices.InternalCalls.",
    "System.Runtime.RuntimeExports.",
    "System.Runtime.StackFrameIterator.",
    "System.RuntimeType.",
    "System.RuntimeTypeHandle.",
    "System.SpanHelpers.ClearWith",
    "System.SpanHelpers.Fill",
    "System.SpanHelpers.Memmove",
    "System.StubHelpers.",
    "System.Threading.Thread.GetThreadStatic",
    "System.Threading.Thread.PollGC",
    "System.Type.GetTypeFromHandle"};

// A closure or a state machine.
bool HoldsVariables(const MetadataTables& tables, Token type) {
  Name name;
  tables.AppendTypeName(type, name);
  return IsClosureClass(name.view()) || name.view().find(">d") != std::string_view::npos;
}

// The probe of an async method goes into its MoveNext, which a glob may match as well.
bool IsBodyOfMatch(Catalog& catalog, ModuleId module, FoundMethod found, std::string_view name) {
  constexpr std::string_view kEnding = ".MoveNext";
  const auto tables = catalog.TablesOf(module);
  if (!tables || !name.ends_with(kEnding)) return false;
  bool has_builder = false;
  for (const Token field : Definitions(*tables).FieldsOf(found.type)) {
    Name own;
    tables->AppendFieldName(field, own);
    if (own.view() == "<>2__current") return false;  // It is an async iterator.
    has_builder |= own.view() == "<>t__builder";
  }
  return has_builder && probes::Matches(base::Head(name, name.size() - kEnding.size()));
}

// Calls visit(method, name) for the methods of each type whose name is `wanted`. The name lacks the
// method's own type parameters.
template <typename Test, typename Visit>
void ForEachMethod(Catalog& catalog, ModuleId module, Test wanted, Visit visit) {
  const auto tables = catalog.TablesOf(module);
  if (!tables) return;
  const Definitions definitions(*tables);
  for (const Token type : definitions.Types()) {
    MethodName name;
    catalog.namer().DescribeDefinedType(catalog.info(), module, type, name);
    if (!wanted(name.text.view())) continue;
    const size_t start = name.text.Append('.').size();
    const bool is_compilers = HoldsVariables(*tables, type);
    for (const Token method : definitions.MethodsOf(type)) {
      Name own;
      definitions.AppendMethodName(method, own);
      // A closure's constructor has the frame name of its outer class's, and the other is idle.
      if (is_compilers && (own.view().starts_with('.') || own.view() == "SetStateMachine"))
        continue;
      name.text.Truncate(start);
      AppendSourceName(own.view(), name.text);
      visit(FoundMethod{type, method}, name.text.view());
    }
  }
}

std::string_view UnknownVariableIn(Catalog& catalog, ModuleId module, FoundMethod found) {
  const auto tables = catalog.TablesOf(module);
  if (!tables) return {};
  const Definitions definitions(*tables);
  const size_t count = definitions.CountParameters(found.method);
  auto knows = [&](std::string_view name) {
    for (size_t index = 0; index < count; ++index) {
      Name own;
      definitions.AppendParameterName(found.method, index, own);
      if (own.view() == name) return true;
    }
    return MayHaveField(catalog, {module, found.type}, name);
  };
  const auto ask = [](void* context, std::string_view name) {
    return (*static_cast<decltype(knows)*>(context))(name);
  };
  return probes::FindUnknownVariable(count, ask, &knows);
}

Token FindByFrameName(Catalog& catalog, ModuleId module, std::string_view wanted) {
  const auto tables = catalog.TablesOf(module);
  if (!tables) return 0;
  for (const Token type : Definitions(*tables).Types()) {
    MethodName name;
    catalog.namer().DescribeDefinedType(catalog.info(), module, type, name);
    if (name.text.view() == wanted) return type;
  }
  return 0;
}

// Nothing while one of its bases is not loaded.
std::optional<bool> IsException(Catalog& catalog, TypeDefinition start) {
  const auto core = catalog.TablesOf(catalog.core());
  const TypeDefinition root{catalog.core(),
                            core ? Definitions(*core).FindType("System.Exception") : 0};
  std::optional type = start;
  for (int up = 0; type && up < kMaxBases; ++up, type = catalog.BaseOf(*type)) {
    if (type->token == 0) return std::nullopt;
    if (*type == root) return true;
  }
  return false;
}

}  // namespace

std::string_view WhyNotRecompilable(Catalog& catalog, const LoadedModule& module,
                                    FoundMethod method) {
  const auto tables = catalog.TablesOf(module.id);
  if (!tables) return "it was emitted at run time, and .NET does not recompile such code";
  const Definitions definitions(*tables);
  if (const auto why = definitions.WhyWithoutBody(method.method); !why.empty()) return why;
  if (module.is_collectible) {
    return "its assembly is collectible, and .NET does not recompile code that can be unloaded";
  }
  if (module.id != catalog.core()) return {};
  const auto has = [&](std::string_view attribute) {
    return definitions.HasAttribute(method.method, attribute);
  };
  MethodName name;
  catalog.namer().DescribeDefinition(catalog.info(), module.id, method.method, 0, {}, name);
  const auto begins = [&](std::string_view start) { return name.text.view().starts_with(start); };
  constexpr std::string_view kIntrinsic = "System.Runtime.CompilerServices.IntrinsicAttribute";
  const bool of_vectors = begins("System.Runtime.Intrinsics.") || begins("System.Numerics.Vector");
  if (has(kIntrinsic) || (of_vectors && definitions.HasAttribute(method.type, kIntrinsic))) {
    return "it is an intrinsic, whose calls the JIT replaces with code of its own";
  }
  if (std::ranges::any_of(kRuntimesOwn, begins)) {
    return "the runtime or the probe itself depends on it";
  }
  constexpr std::string_view kInlinedAnywhere = "System.Runtime.Versioning.NonVersionableAttribute";
  if (has(kInlinedAnywhere)) {
    return "precompiled code has inlined it without a record, so most calls would be missed";
  }
  return {};
}

bool MayHaveField(Catalog& catalog, TypeDefinition start, std::string_view name) {
  std::optional type = start;
  for (int up = 0; type && up < kMaxBases; ++up, type = catalog.BaseOf(*type)) {
    const auto tables = type->token == 0 ? std::nullopt : catalog.TablesOf(type->module);
    if (!tables) return true;
    const Definitions definitions(*tables);
    for (const Token field : definitions.FieldsOf(type->token)) {
      Name own;
      tables->AppendFieldName(field, own);
      if (!definitions.IsConstant(field) && probes::FieldIsCalled(own.view(), name)) return true;
    }
  }
  return false;
}

void FindMethods(Catalog& catalog, const LoadedModule& module, base::Array<FoundMethod>& found) {
  const auto consider = [&](FoundMethod method, std::string_view name) {
    if (!probes::Matches(name) || IsBodyOfMatch(catalog, module.id, method, name)) return;
    if (const auto why = WhyNotRecompilable(catalog, module, method); !why.empty()) {
      return probes::Refuse(name, why);
    }
    if (const auto unknown = UnknownVariableIn(catalog, module.id, method); !unknown.empty()) {
      Name why;
      why.Append("it has no argument or field called `").Append(unknown).Append('`');
      return probes::Refuse(name, why.view());
    }
    if (!found.Push(method)) probes::Refuse(name, "too many methods match");
  };
  ForEachMethod(catalog, module.id, probes::MayMatchType, consider);
}

PointId ReserveMethodPoint(Catalog& catalog, Points& points, ModuleId module, FoundMethod method) {
  const auto tables = catalog.TablesOf(module);
  if (!tables) return 0;
  const Definitions definitions(*tables);
  constexpr size_t kMaxArguments = rewrite::il::kMaxValues - rewrite::il::kFirstVariable;
  const size_t count = definitions.CountParameters(method.method);
  if (count > kMaxArguments && probes::Plan().with_hits != 0) {
    probes::Note("Only the first 64 arguments of a method can be read.");
  }
  const auto variables = points.arena().New<std::string_view>(std::min(count, kMaxArguments));
  for (size_t index = 0; index < variables.size(); ++index) {
    Name own;
    definitions.AppendParameterName(method.method, index, own);
    variables[index] = points.arena().Keep(own.view());
  }
  return points.Reserve({.type = {module, method.type},
                         .method = method.method,
                         .variables = variables,
                         .argument_count = static_cast<uint32_t>(variables.size())});
}

void OfferNearMethods(Catalog& catalog) {
  for (const LoadedModule& module : catalog.modules()) {
    ForEachMethod(catalog, module.id, probes::IsNearType,
                  [](FoundMethod /*method*/, std::string_view name) { probes::OfferName(name); });
  }
}

std::string_view FindException(Catalog& catalog, ModuleId module, std::string_view name,
                               TypeDefinition& found) {
  found = {module, FindByFrameName(catalog, module, name)};
  for (const LoadedModule& other : catalog.modules()) {
    if (found.token != 0) break;
    if (!other.is_collectible) found = {other.id, FindByFrameName(catalog, other.id, name)};
  }
  if (found.token == 0) return "no assembly that is loaded has it; give its full name";
  return IsException(catalog, found).value_or(true) ? "" : "it is not an exception";
}

}  // namespace hotwick::agent::coreclr
