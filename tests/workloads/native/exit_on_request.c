// For LD_PRELOAD. A thread that no runtime knows calls exit(7) once the FIFO that EXIT_FIFO names
// is opened for writing.
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>

static void* AwaitRequest(void* path) {
  if (open(path, O_RDONLY) >= 0) exit(7);
  return NULL;
}

__attribute__((constructor)) static void Start(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, AwaitRequest, getenv("EXIT_FIFO"));
}
