#include "host/import/nettrace/event.h"

#include <array>

namespace hotwick::imports::nettrace {
namespace {

constexpr std::string_view kRuntime = "Microsoft-Windows-DotNETRuntime";
constexpr std::string_view kRundown = "Microsoft-Windows-DotNETRuntimeRundown";
constexpr std::string_view kSystem = "Universal.System";

struct Known {
  std::string_view provider;
  uint64_t id;
  Kind kind;
};

constexpr auto kKnown = std::to_array<Known>({
    {"Microsoft-DotNETCore-SampleProfiler", 0, Kind::kThreadSample},
    {"Microsoft-DotNETCore-EventPipe", 1, Kind::kProcessInfo},
    {kRuntime, 1, Kind::kGcStart},
    {kRuntime, 2, Kind::kGcEnd},
    {kRuntime, 4, Kind::kHeapSizes},
    {kRuntime, 7, Kind::kResuming},
    {kRuntime, 8, Kind::kSuspended},
    {kRuntime, 9, Kind::kSuspending},
    {kRuntime, 10, Kind::kAllocationTick},
    {kRuntime, 55, Kind::kPoolAdjustment},
    {kRuntime, 80, Kind::kThrow},
    {kRuntime, 81, Kind::kContentionStart},
    {kRuntime, 91, Kind::kContentionStop},
    {kRuntime, 143, Kind::kMethodLoad},
    {kRuntime, 144, Kind::kMethodListed},
    {kRuntime, 145, Kind::kCompilationStart},
    {kRuntime, 154, Kind::kAssemblyLoad},
    {kRuntime, 187, Kind::kRuntimeInfo},
    {kRuntime, 250, Kind::kCatch},
    {kRuntime, 303, Kind::kAllocationSample},
    {kRundown, 143, Kind::kMethodListed},
    {kRundown, 144, Kind::kMethodListed},
    {kRundown, 146, Kind::kRundownEnd},
    {kRundown, 187, Kind::kRuntimeInfo},
    {kSystem, 0, Kind::kProcess},
    {kSystem, 1, Kind::kProcess},
    {kSystem, 3, Kind::kMapping},
    {kSystem, 4, Kind::kSymbol},
});

}  // namespace

Kind KindOf(std::string_view provider, uint64_t id, std::string_view name) {
  // This provider's ids differ from file to file.
  if (provider == "Universal.Events" && name == "cpu") return Kind::kCpuSample;
  for (const Known& known : kKnown) {
    if (known.id == id && known.provider == provider) return known.kind;
  }
  return Kind::kOther;
}

}  // namespace hotwick::imports::nettrace
