// A profiler that has its runtime tell every later one that it is .NET 99, and then gives up its
// slot. Link it with -z nodelete.
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum { kSlots = 98, kCreateInstance = 3, kInitialize = 3, kGetRuntimeInformation = 67 };
static const int kCancelActivation = (int)0x80131375;

static void* factory_methods[kSlots];
static void* callback_methods[kSlots];
static void* factory = factory_methods;
static void* callback = callback_methods;

static int Ignore(void) { return 0; }

static int QueryInterface(void* self, const void* id, void** out) {
  *out = self;
  return 0;
}

static int CreateInstance(void* self, void* outer, const void* id, void** out) {
  return QueryInterface(&callback, id, out);
}

static int Version(void* self, void* instance, void* type, uint16_t* major) {
  *major = 99;
  return 0;
}

// All profilers share one table of methods.
static int Initialize(void* self, void*** info) {
  void** method = *info + kGetRuntimeInformation;
  const uintptr_t page_bytes = sysconf(_SC_PAGESIZE);
  void* page = (void*)((uintptr_t)method / page_bytes * page_bytes);
  if (mprotect(page, page_bytes, PROT_READ | PROT_WRITE) == 0) *method = Version;
  return kCancelActivation;
}

int DllGetClassObject(const void* class_id, const void* id, void** out) {
  for (int i = 0; i < kSlots; ++i) factory_methods[i] = callback_methods[i] = Ignore;
  factory_methods[0] = callback_methods[0] = QueryInterface;
  factory_methods[kCreateInstance] = CreateInstance;
  callback_methods[kInitialize] = Initialize;
  return QueryInterface(&factory, id, out);
}
