// A library with thread-local data, which the loader allocates at each thread's first use.

static __thread volatile char scratch[4096];

void plugin_work(long rounds) {
  for (long i = 0; i < rounds; ++i) ++scratch[i % sizeof(scratch)];
}
