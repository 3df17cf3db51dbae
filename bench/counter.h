// A number that a preloaded library shares with the benchmark, in the file that BENCH_COUNTER
// names.
#pragma once

#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static _Atomic int64_t* counter;

__attribute__((constructor)) static void MapCounter(void) {
  const char* path = getenv("BENCH_COUNTER");
  if (!path) return;
  const int file = open(path, O_RDWR);
  counter = mmap(NULL, sizeof *counter, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (counter == MAP_FAILED) abort();
  close(file);
}
