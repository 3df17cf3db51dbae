// .NET for musl needs a libstdc++ and a libgcc_s. Those of a glibc system load under musl once it
// has these few names of glibc's. Nothing here is used by the agent.

#define _GNU_SOURCE
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

char __libc_single_threaded;
unsigned __cpu_model[4];

int __cpu_indicator_init(void) { return 0; }

// The runtime hears of a thread's end by the destructor of a thread-local object.
struct Destructor {
  void (*destroy)(void*);
  void* object;
  struct Destructor* next;
};
static pthread_key_t destructors;

static void RunDestructors(void* list) {
  for (struct Destructor *each = list, *next; each != NULL; each = next) {
    next = each->next;
    each->destroy(each->object);
    free(each);
  }
}

__attribute__((constructor)) static void MakeKey(void) {
  pthread_key_create(&destructors, RunDestructors);
}

int __cxa_thread_atexit_impl(void (*destroy)(void*), void* object, void* library) {
  struct Destructor* added = malloc(sizeof(*added));
  *added = (struct Destructor){destroy, object, pthread_getspecific(destructors)};
  return pthread_setspecific(destructors, added);
}

unsigned arc4random(void) { return (unsigned)mrand48(); }

size_t __strftime_l(char* text, size_t size, const char* format, const struct tm* time,
                    locale_t locale) {
  return strftime_l(text, size, format, time, locale);
}

// The start of glibc's `struct dl_find_object`. The unwinder reads only the last of these.
struct Found {
  void *flags, *start, *end, *link_map, *eh_frame;
};

static int Look(struct dl_phdr_info* file, size_t size, void* data) {
  struct Found* found = data;
  int holds = 0;
  found->eh_frame = NULL;
  for (const Elf64_Phdr* part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum;
       ++part) {
    char* start = (char*)(file->dlpi_addr + part->p_vaddr);
    if (part->p_type == PT_LOAD) holds |= (size_t)((char*)found->start - start) < part->p_memsz;
    if (part->p_type == PT_GNU_EH_FRAME) found->eh_frame = start;
  }
  return holds;
}

int _dl_find_object(void* address, struct Found* found) {
  found->start = address;
  return dl_iterate_phdr(Look, found) ? 0 : -1;
}
