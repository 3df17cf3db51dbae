// Loads the agent that it is given, with every symbol bound, and calls an entry point. It prints
// its own memory map, which shows what C library it ran under.

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

int main(int count, char** words) {
  void* agent = count == 2 ? dlopen(words[1], RTLD_NOW) : NULL;
  void (*add_hub)(uintptr_t) = agent ? dlsym(agent, "hotwick_add_hub_v1") : NULL;
  if (add_hub == NULL) {
    fprintf(stderr, "%s\n", dlerror());
    return 1;
  }
  add_hub(0);
  FILE* maps = fopen("/proc/self/maps", "r");
  for (int letter; (letter = getc(maps)) != EOF;) putchar(letter);
  return 0;
}
