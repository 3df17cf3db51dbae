#include "host/attach/attach_check.h"

#include "host/attach/coreclr_attach.h"
#include "host/attach/hotspot_listener.h"
#include "host/attach/hotspot_state.h"

namespace hotwick::attach {

Status CheckAttach(const Target& target) {
  if (target.runtime != RuntimeKind::kHotSpot) return CheckCoreClrTakesAgents(target);
  const Status takes_agents = CheckHotSpotTakesAgents(target);
  return takes_agents ? CheckHotSpotListener(target) : takes_agents;
}

}  // namespace hotwick::attach
