#include "agent/coreclr/probes/lines_prober.h"

#include "agent/coreclr/probes/lines_scope.h"
#include "agent/coreclr/probes/method_finder.h"
#include "agent/coreclr/probes/weave_metadata.h"
#include "agent/probe/probes.h"

namespace hotwick::agent::coreclr {
namespace {

namespace il = rewrite::il;
using Fact = wire::PdbFact::Kind;

void RefuseEmptyLine(const wire::PdbFacts::Entry& document) {
  Name name;
  name.Append(document.text).Append(':').AppendNumber(probes::Plan().line);
  base::Text<128> why;
  why.Append("no statement begins on that line");
  if (document.first != 0 && document.second != 0) {
    why.Append("; the nearest lines with one are ").AppendNumber(document.first);
    why.Append(" and ").AppendNumber(document.second);
  } else if (document.first != 0 || document.second != 0) {
    why.Append("; the nearest line with one is ").AppendNumber(document.first + document.second);
  }
  probes::Refuse(name.view(), why.view());
}

class LineProber final : public ModuleProber {
 public:
  explicit LineProber(const ProbeTools& tools) : tools_(tools) {}

  void Probe(const LoadedModule& module) override {
    const auto image = ModuleImage::Open(tools_.catalog, module.id);
    if (!image) return;
    const std::string_view pattern = probes::Plan().patterns[0].view();
    wire::PdbFacts facts = image->AskPdb(wire::PdbTopic::kLine, probes::Plan().line,
                                         base::Tail(pattern, pattern.rfind('/') + 1));
    if (facts.Has(Fact::kNoPdb)) return AddWithoutPdb(*image);
    if (!facts.Has(Fact::kPdb) || facts.Has(Fact::kCut)) {
      Name note;
      image->definitions().AppendAssemblyName(note.Append("The PDB of "));
      probes::Note(
          note.Append(" could not be searched in full, so its lines may be missed.").view());
    }
    std::string_view file;  // Empty for one that does not match.
    while (const auto fact = facts.Next()) {
      if (fact->kind == Fact::kDocument) {
        file = probes::MatchesFile(fact->text) ? fact->text : "";
        const auto next = wire::PdbFacts(facts).Next();
        if (!file.empty() && (!next || next->kind == Fact::kDocument)) RefuseEmptyLine(*fact);
      } else if (fact->kind == Fact::kPlace && !file.empty()) {
        ProbePlace(module, *image, {file, fact->first, fact->second}, facts);
        image->Forget();
      }
    }
    OfferFiles(*image);
  }

  // The files have been offered as their modules came, since a recorder that is ending answers
  // nothing.
  void OfferNearNames() override {
    if (without_pdb_.empty()) return;
    Name note;
    note.Append("Lines come from a portable PDB, in an assembly or beside it. These have none: ");
    probes::Note(note.Append(without_pdb_.view()).Append('.').view());
  }

 private:
  struct Place {
    std::string_view file;
    Token method;
    uint32_t offset;
  };

  static void OfferFiles(ModuleImage& image) {
    if (!probes::WantsNearNames()) return;
    for (auto facts = image.AskPdb(wire::PdbTopic::kDocuments, 0);
         const auto fact = facts.Next();) {
      if (fact->kind == Fact::kDocument) probes::OfferName(fact->text);
    }
  }

  void AddWithoutPdb(const ModuleImage& image) {
    constexpr size_t kMaxListBytes = 200;
    constexpr std::string_view kMore = ", and more";
    Name name;
    image.definitions().AppendAssemblyName(name);
    const std::string_view own = name.view();
    if (own.starts_with("System") || own.starts_with("Microsoft.") || own == "netstandard" ||
        own == "mscorlib" || without_pdb_.view().ends_with(kMore)) {
      return;
    }
    if (without_pdb_.size() > kMaxListBytes) {
      without_pdb_.Append(kMore);
    } else {
      without_pdb_.Append(without_pdb_.empty() ? "" : ", ").Append(own);
    }
  }

  void ProbePlace(const LoadedModule& module, ModuleImage& image, const Place& place,
                  wire::PdbFacts facts) {
    if (il::TableOf(place.method) != il::Table::kMethodDef || !image.tables().Has(place.method)) {
      return;
    }
    MethodName name;
    {
      const base::Mutex::Lock lock(tools_.catalog.mutex());
      if (!tools_.catalog.TablesOf(module.id)) return;
      tools_.catalog.namer().DescribeDefinition(tools_.catalog.info(), module.id, place.method, 0,
                                                {}, name);
      const std::string_view why =
          WhyNotRecompilable(tools_.catalog, module, {image.ParentOf(place.method), place.method});
      if (!why.empty()) return probes::Refuse(name.text.view(), why);
    }
    LineScope scope(image, place.method, facts);
    const PointId id = ReservePoint(module.id, scope, name);
    if (id == 0) return;
    const il::LinePoint point{place.offset, id, scope.self(), scope.variables()};
    WovenMetadata metadata(tools_.catalog, image);
    il::WovenBody body;
    const std::string_view why = metadata.Apply(
        il::WeaveLines(metadata.MethodOf(place.method, tools_.natives), {&point, 1}, body));
    if (!why.empty()) return probes::Refuse(name.text.view(), why);
    {
      const base::Mutex::Lock lock(tools_.catalog.mutex());
      tools_.points.Bind(id, probes::AddSite(name.text.view(), place.file));
    }
    if (!tools_.rejits.Add(module.id, place.method, id, body)) {
      probes::Refuse(name.text.view(), "too much code matches");
    }
  }

  // 0 once it is refused. Either way it sets `name`.
  PointId ReservePoint(ModuleId module, LineScope& scope, MethodName& name) {
    Catalog& catalog = tools_.catalog;
    const base::Mutex::Lock lock(catalog.mutex());
    name.text.Truncate(0);
    catalog.namer().DescribeDefinition(catalog.info(), module, scope.method(), 0, {}, name);
    auto knows = [&](std::string_view variable) {
      return scope.Has(variable) || MayHaveField(catalog, {module, scope.type()}, variable);
    };
    const auto ask = [](void* context, std::string_view variable) {
      return (*static_cast<decltype(knows)*>(context))(variable);
    };
    const std::string_view unknown =
        probes::FindUnknownVariable(scope.argument_count(), ask, &knows);
    if (!unknown.empty()) {
      Name why;
      why.Append("it has no argument, local or field called `").Append(unknown);
      why.Append("` at that line; an optimised build drops some locals");
      probes::Refuse(name.text.view(), why.view());
      return 0;
    }
    Arena& arena = tools_.points.arena();
    const auto names = arena.New<std::string_view>(scope.names().size());
    for (size_t i = 0; i < names.size(); ++i) names[i] = arena.Keep(scope.names()[i]);
    return tools_.points.Reserve({.type = {module, scope.type()},
                                  .method = scope.method(),
                                  .variables = names,
                                  .argument_count = static_cast<uint32_t>(scope.argument_count())});
  }

  const ProbeTools tools_;
  base::Text<1024> without_pdb_;
};

}  // namespace

std::unique_ptr<ModuleProber> NewLineProber(const ProbeTools& tools) {
  return std::unique_ptr<ModuleProber>(new LineProber(tools));
}

}  // namespace hotwick::agent::coreclr
