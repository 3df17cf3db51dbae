// Functions that glibc 2.17 or musl does not export. These are local to the agent's library.
// This file must not see the C library's declarations of them, which differ between versions.

#include <dlfcn.h>
#include <linux/fcntl.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier,cert-dcl*)
extern "C" {

using Callback = void (*)();

extern void* __dso_handle;
int __cxa_atexit(void (*callback)(void*), void* argument, void* library);
[[gnu::weak]] int __register_atfork(Callback before, Callback in_parent, Callback in_child,
                                    void* library);
intptr_t syscall(intptr_t number, ...);

int gettid() { return static_cast<int>(syscall(SYS_gettid)); }

// On 64-bit Linux, the kernel's `struct stat` is the C library's.
int fstat(int file, void* out) { return static_cast<int>(syscall(SYS_fstat, file, out)); }
int stat(const char* path, void* out) {
  return static_cast<int>(syscall(SYS_newfstatat, AT_FDCWD, path, out, 0));
}

int atexit(Callback callback) {
  return __cxa_atexit([](void* given) { reinterpret_cast<Callback>(given)(); },
                      reinterpret_cast<void*>(callback), &__dso_handle);
}

// glibc exports the one and musl the other.
int pthread_atfork(Callback before, Callback in_parent, Callback in_child) {
  if (__register_atfork != nullptr) {
    return __register_atfork(before, in_parent, in_child, &__dso_handle);
  }
  auto* const real =
      reinterpret_cast<decltype(&pthread_atfork)>(dlsym(RTLD_DEFAULT, "pthread_atfork"));
  return real != nullptr ? real(before, in_parent, in_child) : ENOSYS;
}

// libgcc asks by this name which atomic instructions the processor has.
uintptr_t __getauxval(uintptr_t type) { return getauxval(type); }

}  // extern "C"
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier,cert-dcl*)
