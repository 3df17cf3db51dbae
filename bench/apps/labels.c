// Prints the nanoseconds of each call of hotwick.h.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "hotwick.h"

enum { kBatches = 500, kCalls = 10000 };
static const char* volatile values[] = {"/api/cart/items1", "/api/cart/items2", "/api/cart/items3",
                                        "/api/cart/items4"};

static double now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e9 + now.tv_nsec;
}

static int compare(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

static void set_label(int call) { hotwick_set_label("endpoint", values[call & 3]); }
static void set_span(int call) {
  hotwick_set_span((const uint8_t*)values[call & 3], (const uint8_t*)values[~call & 3]);
}

static void measure(const char* name, void (*volatile work)(int)) {
  double times[kBatches];
  for (int batch = 0; batch < kBatches; ++batch) {
    const double start = now_ns();
    for (int call = 0; call < kCalls; ++call) work(call);
    times[batch] = (now_ns() - start) / kCalls;
  }
  qsort(times, kBatches, sizeof(*times), compare);
  printf("RESULT %s=%.1f\n", name, times[kBatches / 2]);
}

int main(void) {
  hotwick_set_label("tenant", "other");
  measure("set_label", set_label);
  measure("set_span", set_span);
}
