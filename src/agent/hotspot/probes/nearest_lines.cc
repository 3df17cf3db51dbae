#include "agent/hotspot/probes/nearest_lines.h"

#include "agent/probe/probes.h"
#include "base/text.h"

namespace hotwick::hotspot {

namespace probes = agent::probes;

void NearestLines::AddClass() {
  const base::Mutex::Lock lock(mutex_);
  has_class_ = true;
}

bool NearestLines::AddLine(uint32_t line) {
  const uint32_t wanted = probes::Plan().line;
  const base::Mutex::Lock lock(mutex_);
  if (line < wanted && line > before_) before_ = line;
  if (line > wanted && (after_ == 0 || line < after_)) after_ = line;
  found_ |= line == wanted;
  return line == wanted;
}

bool NearestLines::Found() {
  const base::Mutex::Lock lock(mutex_);
  return found_;
}

bool NearestLines::Lacking() {
  const base::Mutex::Lock lock(mutex_);
  return has_class_ && !found_;
}

void NearestLines::RefuseIfLacking() {
  if (!Lacking()) return;
  const wire::ProbePlan& plan = probes::Plan();
  base::Text<wire::kMaxPatternBytes + 16> name;
  name.Append(plan.patterns[0].view()).Append(':').AppendNumber(plan.line);
  base::Text<192> why;
  const base::Mutex::Lock lock(mutex_);
  if (before_ == 0 && after_ == 0) {
    why.Append("its classes have no line numbers; compile them with -g");
  } else if (before_ != 0 && after_ != 0) {
    why.Append("that line has no code; the nearest lines that have are ");
    why.AppendNumber(before_).Append(" and ").AppendNumber(after_);
  } else {
    why.Append("that line has no code; the nearest line that has is ");
    why.AppendNumber(before_ + after_);
  }
  probes::Refuse(name.view(), why.view());
}

}  // namespace hotwick::hotspot
