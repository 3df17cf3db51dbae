#include "host/export/jfr_schema.h"

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hotwick::exports::jfr {
namespace {

struct Unit {
  Id annotation = kMetadata;  // None.
  std::string_view value;
};

struct Field {
  std::string_view name;
  Id type;
  std::string_view label;
  Unit unit;
  bool array = false;
};

struct Type {
  Id id;
  std::string_view name;
  std::string_view label;
  std::vector<Field> fields;
  std::vector<std::string_view> category;
};

constexpr Unit kBytes{kDataAmount, "BYTES"};
constexpr Unit kTicks{kTimespan, "TICKS"};
constexpr Unit kEpochMs{kTimestamp, "MILLISECONDS_SINCE_EPOCH"};

constexpr Field kStart{"startTime", kLong, "Start Time", {kTimestamp, "TICKS"}};
constexpr Field kDuration{"duration", kLong, "Duration", kTicks};
constexpr Field kEventThread{"eventThread", kThread, "Event Thread"};
constexpr Field kSampledThread{"sampledThread", kThread, "Thread"};
constexpr Field kStack{"stackTrace", kStackTrace, "Stack Trace"};
constexpr Field kState{"state", kThreadState, "Thread State"};
constexpr Field kMonitorClass{"monitorClass", kClass, "Monitor Class"};
constexpr Field kAddress{"address", kLong, "Address", {kMemoryAddress}};
constexpr Field kGcId{"gcId", kInt, "GC Identifier"};
constexpr Field kName{"name", kString, "Name"};
constexpr Field kSymbolName{"name", kSymbol, "Name"};
constexpr Field kModifiers{"modifiers", kInt, "Modifiers"};
constexpr Field kValue{"value", kString};

// Some readers go by position and not by name, so fields are in the JDK's order.
std::vector<Type> ListConstants() {
  return {
      {kBoolean, "boolean"},
      {kInt, "int"},
      {kLong, "long"},
      {kString, "java.lang.String"},
      {kThread,
       "java.lang.Thread",
       "Thread",
       {{"osName", kString},
        {"osThreadId", kLong},
        {"javaName", kString},
        {"javaThreadId", kLong}}},
      {kClass,
       "java.lang.Class",
       "Class",
       {{"classLoader", kClassLoader}, kSymbolName, {"package", kPackage}, kModifiers}},
      {kClassLoader, "jdk.types.ClassLoader", "Class Loader", {{"type", kClass}, kSymbolName}},
      {kPackage, "jdk.types.Package", "Package", {kSymbolName}},
      {kSymbol, "jdk.types.Symbol", "Symbol", {{"string", kString}}},
      {kMethod,
       "jdk.types.Method",
       "Method",
       {{"type", kClass}, kSymbolName, {"descriptor", kSymbol}, kModifiers, {"hidden", kBoolean}}},
      {kFrameType, "jdk.types.FrameType", "Frame Type", {{"description", kString}}},
      {kStackFrame,
       "jdk.types.StackFrame",
       "Frame",
       {{"method", kMethod}, {"lineNumber", kInt}, {"bytecodeIndex", kInt}, {"type", kFrameType}}},
      {kStackTrace,
       "jdk.types.StackTrace",
       "Stack Trace",
       {{"truncated", kBoolean}, {"frames", kStackFrame, "Frames", {}, true}}},
      {kThreadState, "jdk.types.ThreadState", "Thread State", {kName}},
      {kGcWhen, "jdk.types.GCWhen", "When", {{"when", kString}}},
      {kVirtualSpace,
       "jdk.types.VirtualSpace",
       "Virtual Space",
       {{"start", kLong, "Start", {kMemoryAddress}},
        {"committedEnd", kLong, "Committed End", {kMemoryAddress}},
        {"committedSize", kLong, "Committed Size", kBytes},
        {"reservedEnd", kLong, "Reserved End", {kMemoryAddress}},
        {"reservedSize", kLong, "Reserved Size", kBytes}}},
      {kLabel, "jdk.jfr.Label", "", {kValue}},
      {kCategory, "jdk.jfr.Category", "", {{"value", kString, "", {}, true}}},
      {kContentType, "jdk.jfr.ContentType"},
      {kTimestamp, "jdk.jfr.Timestamp", "", {kValue}},
      {kTimespan, "jdk.jfr.Timespan", "", {kValue}},
      {kDataAmount, "jdk.jfr.DataAmount", "", {kValue}},
      {kMemoryAddress, "jdk.jfr.MemoryAddress"},
  };
}

std::vector<Type> ListEvents() {
  constexpr std::string_view kVm = "Java Virtual Machine";
  const std::vector<std::string_view> program = {"Java Application"};
  const auto wait = [](std::vector<Field> fields) {
    fields.insert(fields.begin(), {kStart, kDuration, kEventThread, kStack});
    return fields;
  };
  const Field timeout{"timeout", kLong, "Timeout", {kTimespan, "NANOSECONDS"}};
  const Field subject{"thread", kThread, "Thread"};
  return {
      {kExecutionSample,
       "jdk.ExecutionSample",
       "Method Profiling Sample",
       {kStart, kSampledThread, kStack, kState},
       {kVm, "Profiling"}},
      {kWallClockSample,
       "profiler.WallClockSample",
       "Wall Clock Sample",
       {kStart,
        kSampledThread,
        kStack,
        kState,
        {"samples", kInt, "Samples"},
        {"timeSpan", kLong, "Time Span", kTicks}},
       {kVm, "Profiling"}},
      {kThreadSleep, "jdk.ThreadSleep", "Thread Sleep", wait({}), program},
      {kMonitorWait, "jdk.JavaMonitorWait", "Monitor Wait", wait({kMonitorClass, kAddress}),
       program},
      {kMonitorEnter, "jdk.JavaMonitorEnter", "Monitor Blocked",
       wait({kMonitorClass, {"previousOwner", kThread, "Previous Owner"}, kAddress}), program},
      {kThreadPark, "jdk.ThreadPark", "Thread Park",
       wait({{"parkedClass", kClass, "Class Parked On"},
             timeout,
             {"until", kLong, "Until", kEpochMs},
             kAddress}),
       program},
      {kAllocationSample,
       "jdk.ObjectAllocationSample",
       "Object Allocation Sample",
       {kStart,
        kEventThread,
        kStack,
        {"objectClass", kClass, "Object Class"},
        {"weight", kLong, "Sample Weight", kBytes}},
       program},
      {kExceptionThrow, "jdk.JavaExceptionThrow", "Exception",
       wait({{"message", kString, "Message"}, {"thrownClass", kClass, "Class"}}), program},
      {kGarbageCollection,
       "jdk.GarbageCollection",
       "Garbage Collection",
       {kStart,
        kDuration,
        kGcId,
        kName,
        {"cause", kString, "Cause"},
        {"sumOfPauses", kLong, "Sum of Pauses", kTicks},
        {"longestPause", kLong, "Longest Pause", kTicks},
        {"collected", kString, "Generation"}},
       {kVm, "GC", "Collector"}},
      {kYoungCollection,
       "jdk.YoungGarbageCollection",
       "Young Collection",
       {kStart, kDuration, kGcId},
       {kVm, "GC", "Collector"}},
      {kOldCollection,
       "jdk.OldGarbageCollection",
       "Old Collection",
       {kStart, kDuration, kGcId},
       {kVm, "GC", "Collector"}},
      {kGcHeapSummary,
       "jdk.GCHeapSummary",
       "Heap Summary",
       {kStart,
        kGcId,
        {"when", kGcWhen, "When"},
        {"heapSpace", kVirtualSpace, "Heap Space"},
        {"heapUsed", kLong, "Heap Used", kBytes}},
       {kVm, "GC", "Heap"}},
      {kGcPhasePause,
       "jdk.GCPhasePause",
       "GC Phase Pause",
       {kStart, kDuration, kEventThread, kGcId, kName},
       {kVm, "GC", "Phases"}},
      {kVmOperation,
       "jdk.ExecuteVMOperation",
       "VM Operation",
       {kStart,
        kDuration,
        kEventThread,
        {"operation", kString, "Operation"},
        {"safepoint", kBoolean, "At Safepoint"}},
       {kVm, "Runtime"}},
      {kCompilation,
       "jdk.Compilation",
       "Compilation",
       {kStart,
        kDuration,
        kEventThread,
        {"compiler", kString, "Compiler"},
        {"method", kMethod, "Method"},
        {"succeded", kBoolean, "Succeeded"},
        {"isOsr", kBoolean, "On Stack Replacement"},
        {"codeSize", kLong, "Code Size", kBytes}},
       {kVm, "Compiler"}},
      {kClassLoad,
       "jdk.ClassLoad",
       "Class Load",
       {kStart, kEventThread, {"loadedClass", kClass, "Class"}},
       {kVm, "Class Loading"}},
      {kClassUnload,
       "jdk.ClassUnload",
       "Class Unload",
       {kStart, kEventThread, {"unloadedClass", kClass, "Class"}},
       {kVm, "Class Loading"}},
      {kThreadStart, "jdk.ThreadStart", "Thread Start", {kStart, kEventThread, subject}, program},
      {kThreadEnd, "jdk.ThreadEnd", "Thread End", {kStart, kEventThread, subject}, program},
      {kJvmInformation,
       "jdk.JVMInformation",
       "JVM Information",
       {kStart,
        {"jvmName", kString, "Runtime"},
        {"jvmVersion", kString, "Version"},
        {"jvmArguments", kString, "Options"},
        {"jvmFlags", kString, "Flags"},
        {"javaArguments", kString, "Command"},
        {"jvmStartTime", kLong, "Launch Time", kEpochMs},
        {"pid", kLong, "Process Identifier"}},
       {kVm}},
      {kActiveRecording,
       "jdk.ActiveRecording",
       "Flight Recording",
       {kStart,
        {"id", kLong, "Id"},
        kName,
        {"recordingStart", kLong, "Recording Start", kEpochMs},
        {"recordingDuration", kLong, "Recording Duration", {kTimespan, "MILLISECONDS"}}},
       {"Flight Recorder"}},
      {kActiveSetting,
       "jdk.ActiveSetting",
       "Recording Setting",
       {kStart, {"id", kLong, "Event Id"}, kName, {"value", kString, "Value"}},
       {"Flight Recorder"}},
  };
}

bool IsPooled(Id id) { return id >= kThread && id != kStackFrame && id != kVirtualSpace; }

// Readers show such a type as the one text that it holds.
bool IsSimple(Id id) {
  return id == kSymbol || id == kFrameType || id == kThreadState || id == kGcWhen;
}

struct Element {
  std::string name;
  std::vector<std::pair<std::string, std::string>> attributes;
  std::vector<Element> children;

  Element& Set(std::string key, std::string_view value) {
    attributes.emplace_back(std::move(key), value);
    return *this;
  }
  Element& Add(std::string child) { return children.emplace_back(Element{std::move(child)}); }
  Element& Annotate(Id annotation, std::string_view value = {}) {
    Element& added = Add("annotation").Set("class", std::to_string(annotation));
    return value.empty() ? added : added.Set("value", value);
  }
};

void Declare(const Type& type, Element& element) {
  element.Set("name", type.name).Set("id", std::to_string(type.id));
  if (type.id >= kFirstEvent) {
    element.Set("superType",
                type.id < kFirstAnnotation ? "jdk.jfr.Event" : "java.lang.annotation.Annotation");
  }
  if (IsSimple(type.id)) element.Set("simpleType", "true");
  if (!type.label.empty()) element.Annotate(kLabel, type.label);
  if (type.id >= kFirstUnit) element.Annotate(kContentType);
  if (!type.category.empty()) {
    Element& category = element.Annotate(kCategory);
    for (size_t index = 0; index < type.category.size(); ++index) {
      category.Set("value-" + std::to_string(index), type.category[index]);
    }
  }
  for (const Field& field : type.fields) {
    Element& member = element.Add("field");
    member.Set("name", field.name).Set("class", std::to_string(field.type));
    if (IsPooled(field.type)) member.Set("constantPool", "true");
    if (field.array) member.Set("dimension", "1");
    if (!field.label.empty()) member.Annotate(kLabel, field.label);
    if (field.unit.annotation != kMetadata)
      member.Annotate(field.unit.annotation, field.unit.value);
  }
}

// Elements name their texts by index.
class TreeWriter {
 public:
  void Write(const Element& element) {
    Refer(element.name);
    tree_.Number(element.attributes.size());
    for (const auto& [key, value] : element.attributes) {
      Refer(key);
      Refer(value);
    }
    tree_.Number(element.children.size());
    for (const Element& child : element.children) Write(child);
  }

  void AppendTo(Bytes& out) const {
    out.Number(indexes_.size()).Raw(texts_.view()).Raw(tree_.view());
  }

 private:
  void Refer(const std::string& text) {
    const auto [entry, added] = indexes_.try_emplace(text, indexes_.size());
    if (added) texts_.Text(text);
    tree_.Number(entry->second);
  }

  std::map<std::string, size_t> indexes_;
  Bytes texts_;
  Bytes tree_;
};

}  // namespace

Bytes MakeMetadata() {
  // The JDK reuses the types of the chunk before if this is the same, even across joined files.
  constexpr uint64_t kMetadataVersion = 0x686f7401;
  Element root{"root"};
  Element& metadata = root.Add("metadata");
  for (const std::vector<Type>& types : {ListConstants(), ListEvents()}) {
    for (const Type& type : types) Declare(type, metadata.Add("class"));
  }
  root.Add("region").Set("locale", "en_US").Set("gmtOffset", "0");
  TreeWriter writer;
  writer.Write(root);
  Bytes content;
  writer.AppendTo(content.Number(kMetadata).Number(0).Number(0).Number(kMetadataVersion));
  return Bytes().Record(content.view());
}

}  // namespace hotwick::exports::jfr
