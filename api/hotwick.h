/* hotwick's C API: labels on a thread's samples, and names for generated code. See docs/labels.md.
 *
 * Copy this file: it is C99 and C++, for GCC and Clang, and there is nothing to link. What it is
 * told stays in the program's own memory, where the agent reads it if one ever comes. So a call is
 * the same with and without a profiler, and what was said before an attach shows after it.
 * On anything but Linux, or with HOTWICK_DISABLE defined, every call does nothing.
 *
 * No function is for a signal handler. Those that return an int give 1, or 0 if nothing was kept.
 *
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef HOTWICK_H_
#define HOTWICK_H_

#include <stddef.h>
#include <stdint.h>

#define HOTWICK_ABI_VERSION 1
#define HOTWICK_MAX_LABELS 8        /* Of a thread, besides its span. More are refused. */
#define HOTWICK_MAX_KEY_BYTES 32    /* A longer key is refused, as is an empty one. */
#define HOTWICK_MAX_VALUE_BYTES 128 /* A longer value is cut. */
#define HOTWICK_MAX_NAME_BYTES 255  /* So is a longer name. */
#define HOTWICK_MAX_RANGES 65536    /* That have a name at once. */

/* These are about the calling thread. Texts are UTF-8, and are copied. A value that is null or
 * empty clears the label, and ids that are null or all zero clear the span. */
static inline int hotwick_set_label(const char* key, const char* value);
static inline int hotwick_set_label_n(const char* key, size_t key_size, const char* value,
                                      size_t value_size);
static inline void hotwick_clear_label(const char* key);
/* The 16 and 8 bytes of W3C Trace Context, in the order of their hex digits. */
static inline int hotwick_set_span(const uint8_t* trace_id, const uint8_t* span_id);
static inline void hotwick_clear_span(void);
/* Every label, and the span. */
static inline void hotwick_clear_labels(void);

/* Names the code at [start, start + size), in place of any that had the same start. */
static inline int hotwick_name_code(const void* start, size_t size, const char* name);
/* Call it before the memory is reused. Earlier samples keep the name. */
static inline int hotwick_forget_code(const void* start);

#if defined(__linux__) && defined(__LP64__) && !defined(HOTWICK_DISABLE)

#include <string.h>
#include <sys/syscall.h>

/* NOLINTBEGIN: this is C. */

/* The rest is private. These layouts are frozen: a change gets a new hub, with another name. */

struct hotwick_label_v1 {
  uint8_t key_size, value_size, unused[6];
  char key[HOTWICK_MAX_KEY_BYTES];
  char value[HOTWICK_MAX_VALUE_BYTES];
};

/* A sample can interrupt an update, so a part's bit is off while the part is written. */
struct hotwick_thread_v1 {
  uint32_t valid; /* A bit for each label, and then one for the span. */
  uint32_t magic;
  uint8_t trace_id[16], span_id[8];
  struct hotwick_label_v1 labels[HOTWICK_MAX_LABELS];
};

struct hotwick_range_v1 {
  uint64_t serial; /* 0 while it is written. */
  uint64_t start, end;
  uint64_t added_ns, withdrawn_ns;
  uint32_t next; /* 1 + an index, or 0: in its bucket, or in the queue of those withdrawn. */
  uint32_t unused;
};

struct hotwick_code_v1 {
  struct hotwick_range_v1 ranges[HOTWICK_MAX_RANGES];
  char names[HOTWICK_MAX_RANGES][HOTWICK_MAX_NAME_BYTES + 1];
  uint32_t buckets[1 << 14];
  uint32_t first_withdrawn, last_withdrawn;
};

/* A private mapping of a memfd, whose name lets the agent and other libraries find it. It is never
 * unmapped, and points to nothing in the library that made it. */
struct hotwick_hub_v1 {
  uint64_t magic;
  uint32_t key;  /* The pthread key of each thread's hotwick_thread_v1. */
  uint32_t lock; /* Of `code`: the pid of its holder, so that a forked child can take it over. */
  uint64_t refused, cut;
  uint64_t code_changes, ranges_used;
  struct hotwick_code_v1* code;
  void* (*allocate)(size_t, size_t); /* The process's calloc and free, for each thread's block. */
  void (*release)(void*);
};

#ifdef __cplusplus
extern "C" {
#define HOTWICK_CAST_(type, value) static_cast<type>(value)
#define HOTWICK_BITS_(type, value) reinterpret_cast<type>(value)
#define HOTWICK_NULL_ nullptr
#else
#define HOTWICK_CAST_(type, value) ((type)(value))
#define HOTWICK_BITS_(type, value) ((type)(value))
#define HOTWICK_NULL_ NULL
#endif

/* Under names of our own, these need no feature macro and no library on the linker's line. */
#define HOTWICK_LIBC_(name) __attribute__((weakref(#name)))
static long hotwick_syscall_(long, ...) HOTWICK_LIBC_(syscall);
static int hotwick_clock_(int, void*) HOTWICK_LIBC_(clock_gettime);
static int hotwick_key_create_(unsigned*, void (*)(void*)) HOTWICK_LIBC_(pthread_key_create);
static void* hotwick_get_(unsigned) HOTWICK_LIBC_(pthread_getspecific);
static int hotwick_put_(unsigned, const void*) HOTWICK_LIBC_(pthread_setspecific);
static void* hotwick_dlopen_(const char*, int) HOTWICK_LIBC_(dlopen);
static void* hotwick_dlsym_(void*, const char*) HOTWICK_LIBC_(dlsym);
static char* hotwick_dlerror_(void) HOTWICK_LIBC_(dlerror);

/* One for each library or program. It is 1 once a hub could not be made. */
extern __attribute__((weak, visibility("hidden"))) uintptr_t hotwick_hub_v1_;
__attribute__((weak, visibility("hidden"))) uintptr_t hotwick_hub_v1_;

#ifdef __cplusplus
}
#endif

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define HOTWICK_HUB_MAGIC_ 0x316b636977746f68u
#define HOTWICK_THREAD_MAGIC_ 0x316c626cu
#define HOTWICK_SPAN_BIT_ (1u << HOTWICK_MAX_LABELS)

/* Readable, writable and private; anonymous and without a reservation if `file` is -1. */
static inline uintptr_t hotwick_map_(size_t size, long file) {
  const long flags = file < 0 ? 0x4022 : 0x2;
  const long address = hotwick_syscall_(SYS_mmap, 0L, size, 3L, flags, file, 0L);
  return address == -1 ? 0 : HOTWICK_CAST_(uintptr_t, address);
}

static inline uintptr_t hotwick_find_hub_(void) {
  char line[256];
  uintptr_t hub = 0;
  int whole = 1;
  FILE* maps = fopen("/proc/self/maps", "re");
  if (!maps) return 0;
  while (!hub && fgets(line, sizeof(line), maps)) {
    const char* path = strchr(line, '/');
    if (whole && path && strcmp(path, "/memfd:hotwick-c-v1 (deleted)\n") == 0) {
      hub = strtoul(line, HOTWICK_NULL_, 16);
    }
    whole = strchr(line, '\n') != HOTWICK_NULL_;
  }
  fclose(maps);
  return hub;
}

/* An agent that is here already must be told. One that comes later looks for itself. */
static inline void hotwick_tell_agent_(uintptr_t hub) {
  void (*tell)(uintptr_t);
  void *agent, *symbol;
  if (!hotwick_dlopen_ || !hotwick_dlsym_ || !hotwick_dlerror_) return;
  agent = hotwick_dlopen_("libhotwick.so", 0x5 /* RTLD_LAZY | RTLD_NOLOAD */);
  symbol = agent ? hotwick_dlsym_(agent, "hotwick_add_hub_v1") : HOTWICK_NULL_;
  memcpy(&tell, &symbol, sizeof(tell));
  if (symbol) {
    tell(hub);
  } else {
    hotwick_dlerror_();
  }
}

/* This library may have an allocator of its own, which others do not share and dlclose removes. */
static inline void hotwick_choose_allocator_(struct hotwick_hub_v1* hub) {
  void *allocate = HOTWICK_NULL_, *release = HOTWICK_NULL_;
  if (hotwick_dlsym_) {
    allocate = hotwick_dlsym_(HOTWICK_NULL_ /* RTLD_DEFAULT */, "calloc");
    release = hotwick_dlsym_(HOTWICK_NULL_, "free");
  }
  hub->allocate = calloc;
  hub->release = free;
  if (!allocate || !release) return;
  memcpy(&hub->allocate, &allocate, sizeof(allocate));
  memcpy(&hub->release, &release, sizeof(release));
}

static inline uintptr_t hotwick_make_hub_(void) {
  struct hotwick_hub_v1 fresh;
  uintptr_t hub = 0;
  long file;
  memset(&fresh, 0, sizeof(fresh));
  fresh.magic = HOTWICK_HUB_MAGIC_;
  hotwick_choose_allocator_(&fresh);
  if (hotwick_key_create_(&fresh.key, fresh.release) != 0) return 0;
  file = hotwick_syscall_(SYS_memfd_create, "hotwick-c-v1", 1L /* MFD_CLOEXEC */);
  if (file >= 0) {
    if (hotwick_syscall_(SYS_write, file, &fresh, sizeof(fresh)) > 0) {
      hub = hotwick_map_(sizeof(fresh), file);
    }
    hotwick_syscall_(SYS_close, file);
  }
  if (hub) hotwick_tell_agent_(hub);
  return hub;
}

/* 2 stands for a search that is under way: the threads of a library must not make a hub each. */
static __attribute__((noinline, unused)) uintptr_t hotwick_first_use_(void) {
  const int saved_errno = errno;
  uintptr_t hub = 0;
  int waits = 0;
  /* A static program has only the functions that something else in it uses. */
  if (!hotwick_syscall_ || !hotwick_clock_ || !hotwick_key_create_ || !hotwick_get_ ||
      !hotwick_put_) {
    return 1;
  }
  if (__atomic_compare_exchange_n(&hotwick_hub_v1_, &hub, 2, 0, __ATOMIC_ACQUIRE,
                                  __ATOMIC_ACQUIRE)) {
    hub = hotwick_find_hub_();
    if (!hub) hub = hotwick_make_hub_();
    __atomic_store_n(&hotwick_hub_v1_, hub ? hub : 1, __ATOMIC_RELEASE);
  }
  /* The searcher may wait for the loader's lock, which we may hold, or be lost in a fork. */
  for (; hub == 2 && waits < 1000; ++waits) {
    const long millisecond[2] = {0, 1000000};
    hotwick_syscall_(SYS_nanosleep, millisecond, 0L);
    hub = __atomic_load_n(&hotwick_hub_v1_, __ATOMIC_ACQUIRE);
  }
  if (hub == 2) {
    __atomic_compare_exchange_n(&hotwick_hub_v1_, &hub, 1, 0, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE);
  }
  errno = saved_errno;
  return hub;
}

static inline struct hotwick_hub_v1* hotwick_hub_(void) {
  uintptr_t hub = __atomic_load_n(&hotwick_hub_v1_, __ATOMIC_ACQUIRE);
  if (hub == 0 || hub == 2) hub = hotwick_first_use_();
  return hub > 2 ? HOTWICK_BITS_(struct hotwick_hub_v1*, hub) : HOTWICK_NULL_;
}

static inline int hotwick_count_(uint64_t* counter) {
  __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
  return 0;
}

/* The thread's exit frees it. */
static inline struct hotwick_thread_v1* hotwick_thread_(int make) {
  struct hotwick_hub_v1* hub = hotwick_hub_();
  struct hotwick_thread_v1* thread;
  if (!hub) return HOTWICK_NULL_;
  thread = HOTWICK_CAST_(struct hotwick_thread_v1*, hotwick_get_(hub->key));
  if (thread || !make) return thread;
  thread = HOTWICK_CAST_(struct hotwick_thread_v1*, hub->allocate(1, sizeof(*thread)));
  if (thread) thread->magic = HOTWICK_THREAD_MAGIC_;
  if (thread && hotwick_put_(hub->key, thread) == 0) return thread;
  hub->release(thread);
  hotwick_count_(&hub->refused);
  return HOTWICK_NULL_;
}

static inline void hotwick_publish_(struct hotwick_thread_v1* thread, uint32_t valid) {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  __atomic_store_n(&thread->valid, valid, __ATOMIC_RELAXED);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* HOTWICK_MAX_LABELS if the thread has no such label. */
static inline unsigned hotwick_slot_of_(const struct hotwick_thread_v1* thread, const char* key,
                                        size_t key_size) {
  uint32_t left = thread->valid & ~HOTWICK_SPAN_BIT_;
  for (; left; left &= left - 1) {
    const unsigned slot = HOTWICK_CAST_(unsigned, __builtin_ctz(left));
    const struct hotwick_label_v1* label = &thread->labels[slot];
    if (label->key_size == key_size && memcmp(label->key, key, key_size) == 0) return slot;
  }
  return HOTWICK_MAX_LABELS;
}

/* The size of the whole characters that fit. */
static inline size_t hotwick_fit_(const char* text, size_t size, size_t most) {
  if (size <= most) return size;
  hotwick_count_(&hotwick_hub_()->cut);
  for (size = most; size > most - 3 && (text[size] & 0xc0) == 0x80;) --size;
  return size;
}

/* Where it knows that a size is small, GCC would copy with `rep movs`, which is slow to start. */
static inline void hotwick_copy_(char* to, const char* from, size_t size) {
  __asm__("" : "+r"(size));
  memcpy(to, from, size);
}

static inline int hotwick_set_label_n(const char* key, size_t key_size, const char* value,
                                      size_t value_size) {
  const int sets = value && value_size != 0;
  struct hotwick_thread_v1* thread = hotwick_thread_(sets);
  struct hotwick_label_v1* label;
  unsigned slot;
  if (!thread) return !sets;
  if (!key || key_size == 0 || key_size > HOTWICK_MAX_KEY_BYTES) {
    return sets ? hotwick_count_(&hotwick_hub_()->refused) : 1;
  }
  slot = hotwick_slot_of_(thread, key, key_size);
  if (slot != HOTWICK_MAX_LABELS) hotwick_publish_(thread, thread->valid & ~(1u << slot));
  if (!sets) return 1;
  slot = HOTWICK_CAST_(unsigned, __builtin_ctz(~thread->valid));
  if (slot >= HOTWICK_MAX_LABELS) return hotwick_count_(&hotwick_hub_()->refused);
  label = &thread->labels[slot];
  value_size = hotwick_fit_(value, value_size, HOTWICK_MAX_VALUE_BYTES);
  label->key_size = HOTWICK_CAST_(uint8_t, key_size);
  label->value_size = HOTWICK_CAST_(uint8_t, value_size);
  hotwick_copy_(label->key, key, key_size);
  hotwick_copy_(label->value, value, value_size);
  hotwick_publish_(thread, thread->valid | 1u << slot);
  return 1;
}

static inline int hotwick_set_span(const uint8_t* trace_id, const uint8_t* span_id) {
  const int sets = trace_id && span_id;
  struct hotwick_thread_v1* thread = hotwick_thread_(sets);
  if (!thread) return !sets;
  hotwick_publish_(thread, thread->valid & ~HOTWICK_SPAN_BIT_);
  if (!sets) return 1;
  memcpy(thread->trace_id, trace_id, sizeof(thread->trace_id));
  memcpy(thread->span_id, span_id, sizeof(thread->span_id));
  hotwick_publish_(thread, thread->valid | HOTWICK_SPAN_BIT_);
  return 1;
}

static inline void hotwick_clear_labels(void) {
  struct hotwick_thread_v1* thread = hotwick_thread_(0);
  if (thread) hotwick_publish_(thread, 0);
}

static inline uint64_t hotwick_now_(void) {
  uint64_t now[2] = {0, 0};
  hotwick_clock_(0 /* CLOCK_REALTIME */, now);
  return now[0] * 1000000000u + now[1];
}

static inline void hotwick_lock_(struct hotwick_hub_v1* hub) {
  const uint32_t pid = HOTWICK_CAST_(uint32_t, hotwick_syscall_(SYS_getpid));
  while (__atomic_exchange_n(&hub->lock, pid, __ATOMIC_ACQUIRE) == pid) {
    hotwick_syscall_(SYS_sched_yield);
  }
}

static inline void hotwick_unlock_(struct hotwick_hub_v1* hub) {
  __atomic_fetch_add(&hub->code_changes, 1, __ATOMIC_RELEASE);
  __atomic_store_n(&hub->lock, 0, __ATOMIC_RELEASE);
}

static inline uint32_t* hotwick_bucket_(struct hotwick_code_v1* code, uint64_t start) {
  return &code->buckets[start * 0x9e3779b97f4a7c15u >> 50];
}

static inline int hotwick_withdraw_(struct hotwick_code_v1* code, uint64_t start, uint64_t now) {
  uint32_t* link = hotwick_bucket_(code, start);
  uint32_t found;
  while (*link && code->ranges[*link - 1].start != start) link = &code->ranges[*link - 1].next;
  found = *link;
  if (!found) return 0;
  *link = code->ranges[found - 1].next;
  code->ranges[found - 1].next = 0;
  __atomic_store_n(&code->ranges[found - 1].withdrawn_ns, now, __ATOMIC_RELEASE);
  if (code->first_withdrawn) {
    code->ranges[code->last_withdrawn - 1].next = found;
  } else {
    code->first_withdrawn = found;
  }
  code->last_withdrawn = found;
  return 1;
}

/* 1 + the index of a range to fill, or 0. Samples are walked late, so a withdrawn name is kept for
 * two seconds while there is other room. */
static inline uint32_t hotwick_take_range_(struct hotwick_hub_v1* hub, uint64_t now) {
  struct hotwick_code_v1* code = hub->code;
  const uint32_t oldest = code->first_withdrawn;
  const int full = hub->ranges_used == HOTWICK_MAX_RANGES;
  if (oldest && (full || now - code->ranges[oldest - 1].withdrawn_ns > 2000000000u)) {
    code->first_withdrawn = code->ranges[oldest - 1].next;
    return oldest;
  }
  return full ? 0 : HOTWICK_CAST_(uint32_t, ++hub->ranges_used);
}

static inline int hotwick_name_code(const void* start, size_t size, const char* name) {
  const uint64_t address = HOTWICK_BITS_(uintptr_t, start);
  struct hotwick_hub_v1* hub = hotwick_hub_();
  uint32_t taken = 0;
  uint64_t now;
  if (!hub) return 0;
  if (!start || !name || !*name || address + size <= address) return hotwick_count_(&hub->refused);
  hotwick_lock_(hub);
  now = hotwick_now_();
  if (!hub->code) {
    hub->code = HOTWICK_BITS_(struct hotwick_code_v1*, hotwick_map_(sizeof(*hub->code), -1));
  }
  if (hub->code) {
    hotwick_withdraw_(hub->code, address, now);
    taken = hotwick_take_range_(hub, now);
  }
  if (taken) {
    struct hotwick_range_v1* range = &hub->code->ranges[taken - 1];
    uint32_t* bucket = hotwick_bucket_(hub->code, address);
    const size_t length = hotwick_fit_(name, strlen(name), HOTWICK_MAX_NAME_BYTES);
    __atomic_store_n(&range->serial, 0, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    hotwick_copy_(hub->code->names[taken - 1], name, length);
    hub->code->names[taken - 1][length] = '\0';
    range->start = address;
    range->end = address + size;
    range->added_ns = now;
    range->withdrawn_ns = 0;
    range->next = *bucket;
    *bucket = taken;
    __atomic_store_n(&range->serial, hub->code_changes + 1, __ATOMIC_RELEASE);
  }
  hotwick_unlock_(hub);
  return taken ? 1 : hotwick_count_(&hub->refused);
}

static inline int hotwick_forget_code(const void* start) {
  struct hotwick_hub_v1* hub = hotwick_hub_();
  int found;
  if (!hub) return 0;
  hotwick_lock_(hub);
  found =
      hub->code && hotwick_withdraw_(hub->code, HOTWICK_BITS_(uintptr_t, start), hotwick_now_());
  hotwick_unlock_(hub);
  return found;
}

static inline int hotwick_set_label(const char* key, const char* value) {
  return hotwick_set_label_n(key, key ? strlen(key) : 0, value, value ? strlen(value) : 0);
}

static inline void hotwick_clear_label(const char* key) { hotwick_set_label(key, HOTWICK_NULL_); }

static inline void hotwick_clear_span(void) { hotwick_set_span(HOTWICK_NULL_, HOTWICK_NULL_); }

/* NOLINTEND */

#else

static inline int hotwick_set_label(const char* key, const char* value) {
  return (void)key, (void)value, 0;
}
static inline int hotwick_set_label_n(const char* key, size_t key_size, const char* value,
                                      size_t value_size) {
  return (void)key, (void)key_size, (void)value, (void)value_size, 0;
}
static inline void hotwick_clear_label(const char* key) { (void)key; }
static inline int hotwick_set_span(const uint8_t* trace_id, const uint8_t* span_id) {
  return (void)trace_id, (void)span_id, 0;
}
static inline void hotwick_clear_span(void) {}
static inline void hotwick_clear_labels(void) {}
static inline int hotwick_name_code(const void* start, size_t size, const char* name) {
  return (void)start, (void)size, (void)name, 0;
}
static inline int hotwick_forget_code(const void* start) { return (void)start, 0; }

#endif
#endif /* HOTWICK_H_ */
