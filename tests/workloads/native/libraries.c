// Preloaded into either runtime, this loads and frees a library for as long as the process lives,
// pausing for LIBRARIES_PAUSE_MS in between.

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static unsigned pause_us;

static void* come_and_go(void* unused) {
  for (;; usleep(pause_us)) {
    void* library = dlopen("libresolv.so.2", RTLD_NOW);
    if (library == NULL || dlclose(library) != 0) puts("WRONG library");
  }
  return unused;
}

__attribute__((constructor)) static void start(void) {
  pthread_t thread;
  pause_us = 1000 * (unsigned)atoi(getenv("LIBRARIES_PAUSE_MS"));
  pthread_create(&thread, NULL, come_and_go, NULL);
}
