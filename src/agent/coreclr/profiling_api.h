#pragma once

// The methods of the runtime's that we call, under their documented names.

#include <cstdint>

#include "agent/coreclr/com.h"

namespace hotwick::agent::coreclr {

// These are pointers to the runtime's own structures. It follows them unchecked.
using FunctionId = uintptr_t;
using ClassId = uintptr_t;
using ModuleId = uintptr_t;
using ThreadId = uintptr_t;

using RejitId = uintptr_t;
using Token = uint32_t;

// ICorProfilerInfo9, which every runtime that is recorded extends to 13 in the same table.
// A buffer is passed as its capacity, where to put the size needed, and itself.
namespace info {

inline constexpr Guid kInterface = Guid::Of(0x008170db, 0xf8cc, 0x4796, 0x9a51'dc8aa0b47012);

inline constexpr uint32_t kMonitorClassLoads = 0x2;
inline constexpr uint32_t kMonitorModuleLoads = 0x4;
inline constexpr uint32_t kMonitorAssemblyLoads = 0x8;
inline constexpr uint32_t kMonitorJitCompilation = 0x20;
inline constexpr uint32_t kMonitorGc = 0x80;
inline constexpr uint32_t kMonitorObjectAllocated = 0x100;
inline constexpr uint32_t kMonitorThreads = 0x200;
inline constexpr uint32_t kMonitorSuspends = 0x1'0000;
inline constexpr uint32_t kEnableRejit = 0x4'0000;
inline constexpr uint32_t kEnableObjectAllocated = 0x80'0000;
inline constexpr uint32_t kEnableStackSnapshot = 0x1000'0000;
inline constexpr uint32_t kHighMonitorDynamicFunctionUnloads = 0x4;
inline constexpr uint32_t kHighBasicGc = 0x10;
inline constexpr uint32_t kModuleIsPrecompiled = 0x2;
inline constexpr uint32_t kModuleIsCollectible = 0x8;
inline constexpr uint32_t kModuleIsFlat = 0x20;
inline constexpr uint32_t kWeakHandle = 1;

struct GenerationRange {
  uint32_t generation;  // 3 and 4 are the large and the pinned heap.
  uintptr_t start;
  uint64_t used_bytes;
  uint64_t reserved_bytes;
};

struct ProviderConfig {
  const char16_t* name;
  uint64_t keywords;
  uint32_t level;
  const char16_t* filter;
};

// It succeeds for any class, and gives a rank only for an array.
inline constexpr ComMethod<11, ClassId, uint32_t*, ClassId*, uint32_t*> kIsArrayClass;
inline constexpr ComMethod<12, ThreadId, uint32_t*> kGetThreadInfo;
inline constexpr ComMethod<21, ModuleId, uint32_t, const Guid*, ComObject**> kGetModuleMetaData;
inline constexpr ComMethod<26, uintptr_t, uint32_t, uint32_t*, char16_t*, uintptr_t*, ModuleId*>
    kGetAssemblyInfo;
inline constexpr ComMethod<28> kForceGc;
using SnapshotCallback = Hresult (*)(FunctionId, uintptr_t, uintptr_t, uint32_t, void*, void*);
inline constexpr ComMethod<36, ThreadId, SnapshotCallback, uint32_t, void*, void*, uint32_t>
    kDoStackSnapshot;
inline constexpr ComMethod<38, FunctionId, uintptr_t, ClassId*, ModuleId*, Token*, uint32_t,
                           uint32_t*, ClassId*>
    kGetFunctionInfo2;
inline constexpr ComMethod<40, ClassId, void*, uint32_t, uint32_t*, uint32_t*> kGetClassLayout;
inline constexpr ComMethod<41, ClassId, ModuleId*, Token*, ClassId*, uint32_t, uint32_t*, ClassId*>
    kGetClassIdInfo2;
inline constexpr ComMethod<50, ClassId, Token, uintptr_t, uintptr_t*> kGetAppDomainStaticAddress;
inline constexpr ComMethod<54, uint32_t, uint32_t*, GenerationRange*> kGetGenerationBounds;
inline constexpr ComMethod<66, ComObject**> kEnumModules;
inline constexpr ComMethod<67, uint16_t*, uint32_t*, uint16_t*, uint16_t*, uint16_t*, uint16_t*,
                           uint32_t, uint32_t*, char16_t*>
    kGetRuntimeInformation;
inline constexpr ComMethod<68, ClassId, Token, uintptr_t, ThreadId, uintptr_t*>
    kGetThreadStaticAddress2;
inline constexpr ComMethod<69, ModuleId, uint32_t, uint32_t*, uintptr_t*>
    kGetAppDomainsContainingModule;
inline constexpr ComMethod<70, ModuleId, uintptr_t*, uint32_t, uint32_t*, char16_t*, uintptr_t*,
                           uint32_t*>
    kGetModuleInfo2;
inline constexpr ComMethod<71, ComObject**> kEnumThreads;
inline constexpr ComMethod<7, uint32_t, uintptr_t*, uint32_t*> kNextListed;  // Of either list.
inline constexpr ComMethod<73, uint32_t, const ModuleId*, const Token*> kRequestRejit;
inline constexpr ComMethod<74, uint32_t, const ModuleId*, const Token*, Hresult*> kRequestRevert;
inline constexpr ComMethod<82, uint32_t, uint32_t> kSetEventMask2;
inline constexpr ComMethod<83, ModuleId, ModuleId, Token, int32_t*, ComObject**>
    kEnumNgenModuleMethodsInliningThisMethod;
inline constexpr ComMethod<87, FunctionId, int32_t*> kIsFunctionDynamic;
inline constexpr ComMethod<88, uintptr_t, FunctionId*, RejitId*> kGetFunctionFromIp3;
inline constexpr ComMethod<89, FunctionId, ModuleId*, uintptr_t*, uint32_t*, uint32_t, uint32_t*,
                           char16_t*>
    kGetDynamicFunctionInfo;
inline constexpr ComMethod<90, FunctionId, RejitId, uint32_t, uint32_t*, uintptr_t*>
    kGetNativeCodeStartAddresses;
inline constexpr ComMethod<96, uint32_t, uint32_t, const ModuleId*, const Token*>
    kRequestRejitWithInliners;
inline constexpr ComMethod<101, uint32_t, const ProviderConfig*, int32_t, uint64_t*>
    kEventPipeStartSession;
inline constexpr ComMethod<103, uint64_t> kEventPipeStopSession;
inline constexpr ComMethod<108, uintptr_t, uint32_t, uintptr_t*> kCreateHandle;
inline constexpr ComMethod<109, uintptr_t> kDestroyHandle;
inline constexpr ComMethod<110, uintptr_t, uintptr_t*> kGetObjectIdFromHandle;

}  // namespace info

// Calls visit(id) for what `list` gives, which is kEnumModules or kEnumThreads. False if it fails.
template <typename List, typename Visit>
bool ForEachListed(ComObject* info, List list, Visit visit) {
  ComObject* ids = nullptr;
  if (!list(info, &ids)) return false;
  uintptr_t id = 0;
  for (uint32_t count = 0; info::kNextListed(ids, 1, &id, &count) && count == 1;) visit(id);
  kRelease(ids);
  return true;
}

// IMetaDataImport2. A buffer is passed as itself, its capacity, and where to put the size needed.
namespace metadata {

inline constexpr Guid kInterface = Guid::Of(0xfce5efa0, 0x8bba, 0x4f8e, 0xa036'8f2022b08466);

inline constexpr ComMethod<3, void*> kCloseEnum;
inline constexpr ComMethod<12, Token, char16_t*, uint32_t, uint32_t*, uint32_t*, Token*>
    kGetTypeDefProps;
inline constexpr ComMethod<30, Token, Token*, char16_t*, uint32_t, uint32_t*, uint32_t*, uintptr_t*,
                           uint32_t*, uint32_t*, uint32_t*>
    kGetMethodProps;
inline constexpr ComMethod<57, Token, Token*, char16_t*, uint32_t, uint32_t*, uint32_t*, uintptr_t*,
                           uint32_t*, uint32_t*, uintptr_t*, uint32_t*>
    kGetFieldProps;
inline constexpr ComMethod<62, Token, Token*> kGetNestedClassProps;
inline constexpr ComMethod<65, void**, Token, Token*, uint32_t, uint32_t*> kEnumGenericParams;
inline constexpr ComMethod<66, Token, uint32_t*, uint32_t*, Token*, uint32_t*, char16_t*, uint32_t,
                           uint32_t*>
    kGetGenericParamProps;

}  // namespace metadata

}  // namespace hotwick::agent::coreclr
