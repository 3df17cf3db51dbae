#pragma once

// The values that JVMTI gives at an event, as the core reads them.

#include <span>

#include "agent/hotspot/probes/debug_state.h"
#include "agent/hotspot/probes/java_inspector.h"

namespace hotwick::hotspot {

// These are of the thread's top frame, and each stops all threads for a moment. What cannot be read
// has the type 'V'.
TypedValue ReadThis(const DebugVisit& visit);
TypedValue ReadVariable(const DebugVisit& visit, const DebugVariable& variable);
bool WriteVariable(const DebugVisit& visit, const DebugVariable& variable, jvalue value);

class DebugFrame : public agent::ProbedFrame {
 public:
  agent::Inspector& inspector() final { return inspector_; }

 protected:
  explicit DebugFrame(const DebugVisit& visit)
      : visit_(visit), inspector_(visit.jni, visit.state.shapes) {}
  ~DebugFrame() = default;

  // `why` is for one that could not be read.
  agent::Value From(const TypedValue& typed, std::string_view why = "the JVM does not give it");

  const DebugVisit& visit_;
  JavaInspector inspector_;
};

class DebugMethodFrame : public DebugFrame {
 public:
  size_t ArgumentCount() final { return method_.parameters.size(); }
  std::string_view ArgumentName(size_t index) final { return method_.parameters[index].name; }
  agent::Value Static(std::string_view name) final;

 protected:
  DebugMethodFrame(const DebugVisit& visit, const DebugMethod& method)
      : DebugFrame(visit), method_(method) {}
  ~DebugMethodFrame() = default;

  const DebugMethod& method_;
};

// At a breakpoint.
class StoppedFrame final : public DebugMethodFrame {
 public:
  StoppedFrame(const DebugVisit& visit, const DebugMethod& method, jlocation location)
      : DebugMethodFrame(visit, method), location_(location) {}

  agent::Value This() override;
  agent::Value Argument(size_t index) override;
  agent::Value Local(std::string_view name) override;

 private:
  const jlocation location_;
};

struct CallEnd {
  bool threw = false;
  TypedValue value;  // The result, or the exception.
};

// At a call's end. `saved` has `this`, in a static method too, and then the arguments.
class EndedFrame final : public DebugMethodFrame {
 public:
  EndedFrame(const DebugVisit& visit, const DebugMethod& method, std::span<const TypedValue> saved,
             const CallEnd& end)
      : DebugMethodFrame(visit, method), saved_(saved), end_(end) {}

  agent::Value This() override;
  agent::Value Argument(size_t index) override;
  agent::Value Result() override;
  agent::Value Exception() override;

 private:
  const std::span<const TypedValue> saved_;
  const CallEnd& end_;
};

}  // namespace hotwick::hotspot
