// The native half of Crashes, on both runtimes: each kind of death is a function of its own.
// With -DFOR_JAVA it also has the JNI entry point.
#define _GNU_SOURCE
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define WAY __attribute__((noipa))

static volatile int sink;

WAY void die_of_segv(void) {
#ifdef __aarch64__
  __asm__ volatile("mov x0, #0x10; mov x1, #0x1234; str w1, [x0]" ::: "x0", "x1");
#else
  __asm__ volatile("mov $0x10, %%eax; mov $0x1234, %%ecx; mov %%ecx, (%%rax)" ::: "rax", "rcx");
#endif
}

WAY void die_of_bus(void) {
  char name[] = "empty-XXXXXX";
  int file = mkstemp(name);
  unlink(name);
  sink = *(volatile char*)mmap(NULL, 4096, PROT_READ, MAP_SHARED, file, 0);
}

WAY void die_of_ill(void) { __builtin_trap(); }

WAY void die_of_fpe(void) { sink = (sink + 7) / sink; }

WAY void die_of_jump(void) {
  void (*volatile nowhere)(void) = NULL;
  nowhere();
  sink = 1;
}

WAY void die_of_abort(void) { abort(); }

WAY int die_of_depth(int depth) {
  volatile char frame[256];
  frame[0] = (char)depth;
  return depth < 0 ? 0 : die_of_depth(depth + 1) + frame[0];
}

// It is called with the loader's lock held, which the agent's walker needs too.
static int abort_under_lock(struct dl_phdr_info* file, size_t size, void* unused) { abort(); }

// Returns the signal that has ended the child.
WAY int outlive_child(void) {
  int status = 0;
  pid_t child = fork();
  if (child == 0) die_of_abort();
  waitpid(child, &status, 0);
  return WTERMSIG(status);
}

static struct sigaction previous;

static void note_and_pass_on(int signal, siginfo_t* info, void* context) {
  sink = signal;
  if (previous.sa_handler != SIG_DFL) previous.sa_sigaction(signal, info, context);
}

// Returns the signal that its handler has seen.
WAY int handle_abort(void) {
  struct sigaction action = {.sa_sigaction = note_and_pass_on, .sa_flags = SA_SIGINFO};
  sigaction(SIGABRT, &action, &previous);
  raise(SIGABRT);
  return sink;
}

WAY int die(const char* how) {
  if (strcmp(how, "segv") == 0) die_of_segv();
  if (strcmp(how, "bus") == 0) die_of_bus();
  if (strcmp(how, "ill") == 0) die_of_ill();
  if (strcmp(how, "fpe") == 0) die_of_fpe();
  if (strcmp(how, "jump") == 0) die_of_jump();
  if (strcmp(how, "abort") == 0) die_of_abort();
  if (strcmp(how, "locked") == 0) dl_iterate_phdr(abort_under_lock, NULL);
  if (strcmp(how, "depth") == 0) sink = die_of_depth(0);
  if (strcmp(how, "child") == 0) sink = outlive_child();
  if (strcmp(how, "chain") == 0) sink = handle_abort();
  return sink;
}

#ifdef FOR_JAVA
#include <jni.h>

JNIEXPORT jint JNICALL Java_Crashes_die(JNIEnv* jni, jclass owner, jstring how) {
  const char* text = (*jni)->GetStringUTFChars(jni, how, NULL);
  if (strcmp(text, "failfast") == 0) (*jni)->FatalError(jni, "on purpose");
  int result = die(text);
  (*jni)->ReleaseStringUTFChars(jni, how, text);
  return result;
}
#endif
