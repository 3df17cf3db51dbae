// A library that generates code and names it, for Generator.java and Generator.cs.
// Truth: generate() names three functions, which each count down their argument. run() calls
// jit.leaf, which has no frame; jit.outer, which has a frame pointer and calls jit.leaf; and
// jit.pushes, which has a frame and no frame pointer. It does so under the label language=c and a
// span. regenerate() renames the leaf to jit.second, and withdraws the name of jit.pushes.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "hotwick.h"

enum { kLeaf = 0, kOuter = 64, kPushes = 128 };
#ifdef __aarch64__
#define COUNT_DOWN "\x00\x04\x00\xf1\xe1\xff\xff\x54"
#define RETURN "\xc0\x03\x5f\xd6"
#define CALL_LEAF_IN_FRAME                           \
  "\xfd\x7b\xbf\xa9\xfd\x03\x00\x91\xff\x83\x00\xd1" \
  "\xed\xff\xff\x97\xbf\x03\x00\x91\xfd\x7b\xc1\xa8"
#define PUSH "\xff\x83\x00\xd1"
#define POP "\xff\x83\x00\x91"
#else
#define COUNT_DOWN "\x48\xff\xcf\x75\xfb"
#define RETURN "\xc3"
#define CALL_LEAF_IN_FRAME "\x55\x48\x89\xe5\x6a\x00\x6a\x00\xe8\xb3\xff\xff\xff\xc9"
#define PUSH "\x53\x48\x83\xec\x20"
#define POP "\x48\x83\xc4\x20\x5b"
#endif
static char* code;

static void emit(int at, const char* bytes, size_t size, const char* name) {
  memcpy(code + at, bytes, size);
  __builtin___clear_cache(code + at, code + at + size);
  hotwick_name_code(code + at, size, name);
}
#define EMIT(at, bytes, name) emit(at, bytes, sizeof(bytes) - 1, name)

// `other_keys` are taken first, since glibc keeps the values of later keys elsewhere.
void generate(int other_keys) {
  pthread_key_t key;
  while (other_keys-- > 0) pthread_key_create(&key, NULL);
  code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EMIT(kLeaf, COUNT_DOWN RETURN, "jit.leaf");
  EMIT(kOuter, CALL_LEAF_IN_FRAME RETURN, "jit.outer");
  EMIT(kPushes, PUSH COUNT_DOWN POP RETURN, "jit.pushes");
}

void regenerate(void) {
  EMIT(kLeaf, COUNT_DOWN RETURN, "jit.second");
  hotwick_forget_code(code + kPushes);
}

void run(void) {
  hotwick_set_label("language", "c");
  hotwick_set_span((const uint8_t*)"0123456789abcdef", (const uint8_t*)"01234567");
  // Random, so that no sampling period can lock on to a round.
  const long rounds = 500000 + random() % 1000000;
  for (int at = kLeaf; at <= kPushes; at += 64) ((void (*)(long))(code + at))(rounds);
  hotwick_clear_labels();
}

void Java_Generator_generate(void* jni, void* type, int other_keys) { generate(other_keys); }
void Java_Generator_regenerate(void) { regenerate(); }
void Java_Generator_run(void) { run(); }
