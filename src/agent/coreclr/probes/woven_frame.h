#pragma once

#include <cstdint>
#include <span>

#include "agent/coreclr/probes/points.h"
#include "agent/coreclr/probes/statics.h"
#include "agent/coreclr/probes/value_reader.h"
#include "agent/probe/inspector.h"
#include "rewrite/il/natives.h"

namespace hotwick::agent::coreclr {

// What woven code has passed to Natives::report.
struct Passed {
  PointId point;
  rewrite::il::Occasion occasion;
  bool is_last_try;
  std::span<const rewrite::il::PassedValue> values;
};

class WovenFrame final : public ProbedFrame {
 public:
  WovenFrame(const Passed& passed, const Point& point, ValueReader& reader, const Statics& statics)
      : passed_(passed), point_(point), reader_(reader), statics_(statics) {}

  bool lacks_statics() const { return lacks_statics_; }

  Inspector& inspector() override { return reader_; }
  bool wants_another_try() const override {
    return !passed_.is_last_try && (lacks_statics_ || reader_.lacks_shape());
  }

  Value This() override;
  size_t ArgumentCount() override { return point_.argument_count; }
  std::string_view ArgumentName(size_t index) override { return point_.variables[index]; }
  Value Argument(size_t index) override;
  Value Local(std::string_view name) override;
  Value Static(std::string_view name) override;
  Value Result() override { return OutcomeOf(rewrite::il::Occasion::kReturn); }
  Value Exception() override;
  Value FieldValue() override;
  Value OldFieldValue() override { return At(rewrite::il::kOldValue); }

 private:
  Value At(size_t index);
  Value Variable(size_t index);
  Value OutcomeOf(rewrite::il::Occasion occasion);
  // The compiler moves the variables that a lambda captures to fields of a closure.
  Value Captured(std::string_view field);
  Value CapturedIn(const Value& closure, std::string_view field, int depth);

  const Passed& passed_;
  const Point& point_;
  ValueReader& reader_;
  const Statics& statics_;
  bool lacks_statics_ = false;
};

}  // namespace hotwick::agent::coreclr
