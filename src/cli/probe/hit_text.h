#pragma once

#include <string>

#include "cli/probe/style.h"
#include "host/probe/model.h"

namespace hotwick::cli {

// Spells a probe's hits for people, one after the other. Its lines are safe for a terminal.
class HitText {
 public:
  HitText(const probe::Request& request, const ProbeStyle& style)
      : request_(request), style_(style) {}

  std::string Format(const probe::Hit& hit);

 private:
  std::string Headline(const probe::Hit& hit) const;
  std::string Spell(const probe::Value& value) const;
  std::string Stack(const probe::Hit& hit);

  const probe::Request& request_;
  ProbeStyle style_;
  std::string last_stack_;
};

}  // namespace hotwick::cli
