#include "agent/coreclr/probes/calls_prober.h"

#include "agent/coreclr/probes/method_finder.h"
#include "agent/coreclr/probes/weave_method.h"
#include "agent/probe/probes.h"

namespace hotwick::agent::coreclr {
namespace {

bool PlanThrows() {
  const wire::ProbePlan& plan = probes::Plan();
  return plan.kind == wire::ProbeKind::kInject && plan.fault.kind == wire::FaultKind::kThrow;
}

class CallProber final : public ModuleProber {
 public:
  explicit CallProber(const ProbeTools& tools) : tools_(tools) {}

  void Probe(const LoadedModule& module) override {
    base::Array<FoundMethod> methods(Points::kMaxPoints);
    WeaveRequest request{.catalog = &catalog_, .module = module.id, .natives = &tools_.natives};
    Name refusal;
    {
      const base::Mutex::Lock lock(catalog_.mutex());
      FindMethods(catalog_, module, methods);
      if (!methods.empty() && PlanThrows()) FindThrown(request, refusal);
    }
    for (const FoundMethod method : methods) {
      // An async method comes before its state machine, and has put its probe there.
      if (!probes::Live() || tools_.rejits.HasBody(module.id, method.method)) continue;
      MethodName name;
      const std::string_view why = ProbeMethod(request, method, refusal.view(), name);
      if (!why.empty()) probes::Refuse(name.text.view(), why);
    }
  }

  void OfferNearNames() override {
    const base::Mutex::Lock lock(catalog_.mutex());
    OfferNearMethods(catalog_);
  }

 private:
  void FindThrown(WeaveRequest& request, Name& refusal) {
    const std::string_view name = probes::Plan().fault.exception_type.view();
    const std::string_view why = FindException(catalog_, request.module, name, request.exception);
    if (!why.empty()) refusal.Append(name).Append(" cannot be thrown: ").Append(why);
  }

  // Sets `name`, and gives nothing or why the method is refused.
  std::string_view ProbeMethod(WeaveRequest request, FoundMethod method, std::string_view refusal,
                               MethodName& name) {
    {
      const base::Mutex::Lock lock(catalog_.mutex());
      catalog_.namer().DescribeDefinition(catalog_.info(), request.module, method.method, 0, {},
                                          name);
      if (!refusal.empty()) return refusal;
      if (PlanThrows() && name.text.view().ends_with("Exception..ctor")) {
        return "making the exception might call it again";
      }
      request.method = method.method;
      request.point = ReserveMethodPoint(catalog_, tools_.points, request.module, method);
    }
    if (request.point == 0) return {};
    WovenMethod woven;
    if (const auto why = WeaveMethod(request, woven); !why.empty()) return why;
    const probes::SiteId site = probes::AddSite(name.text.view(), woven.source_file.view());
    if (site == probes::SiteId::kNone) return {};
    {
      const base::Mutex::Lock lock(catalog_.mutex());
      tools_.points.Bind(request.point, site);
    }
    return tools_.rejits.Add(request.module, woven.method, request.point, woven.body)
               ? ""
               : "too much code matches";
  }

  const ProbeTools tools_;
  Catalog& catalog_ = tools_.catalog;
};

}  // namespace

std::unique_ptr<ModuleProber> NewCallProber(const ProbeTools& tools) {
  return std::unique_ptr<ModuleProber>(new CallProber(tools));
}

}  // namespace hotwick::agent::coreclr
