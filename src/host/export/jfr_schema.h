#pragma once

#include <cstdint>

#include "host/export/jfr_bytes.h"

namespace hotwick::exports::jfr {

// The ids of records and types. jfr_schema.cc lists each type's fields, in the order of their
// bytes.
enum Id : uint8_t {
  kMetadata = 0,
  kCheckpoint = 1,

  kBoolean = 4,
  kInt,
  kLong,
  kString,

  kThread = 20,
  kClass,
  kClassLoader,
  kPackage,
  kSymbol,
  kMethod,
  kFrameType,
  kStackFrame,
  kStackTrace,
  kThreadState,
  kGcWhen,
  kVirtualSpace,

  kFirstEvent = 40,
  kExecutionSample = kFirstEvent,
  kWallClockSample,
  kThreadSleep,
  kMonitorWait,
  kMonitorEnter,
  kThreadPark,
  kAllocationSample,
  kExceptionThrow,
  kGarbageCollection,
  kYoungCollection,
  kOldCollection,
  kGcHeapSummary,
  kGcPhasePause,
  kVmOperation,
  kCompilation,
  kClassLoad,
  kClassUnload,
  kThreadStart,
  kThreadEnd,
  kJvmInformation,
  kActiveRecording,
  kActiveSetting,

  kFirstAnnotation = 80,
  kLabel = kFirstAnnotation,
  kCategory,
  kContentType,
  kFirstUnit,
  kTimestamp = kFirstUnit,
  kTimespan,
  kDataAmount,
  kMemoryAddress,
};

// The record that describes them all.
Bytes MakeMetadata();

}  // namespace hotwick::exports::jfr
