/* The native half of Visitors.java. */

#include <jni.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { kThreads = 200, kBlocks = 100000, kBlockBytes = 120, kPattern = 0x55 };

static JavaVM* vm;
static pthread_t threads[kThreads];
static pthread_barrier_t meeting;
static char* blocks[kBlocks];

static void* Visit(void* unused) {
  void* jni;
  if ((*vm)->AttachCurrentThread(vm, &jni, NULL) != JNI_OK) abort();
  pthread_barrier_wait(&meeting);
  pthread_barrier_wait(&meeting);
  (*vm)->DetachCurrentThread(vm);
  return unused;
}

JNIEXPORT void JNICALL Java_Visitors_arrive(JNIEnv* jni, jclass visitors) {
  (*jni)->GetJavaVM(jni, &vm);
  pthread_barrier_init(&meeting, NULL, kThreads + 1);
  for (int i = 0; i < kThreads; i++) pthread_create(&threads[i], NULL, Visit, NULL);
  pthread_barrier_wait(&meeting);
}

JNIEXPORT void JNICALL Java_Visitors_leave(JNIEnv* jni, jclass visitors) {
  pthread_barrier_wait(&meeting);
  for (int i = 0; i < kThreads; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < kBlocks; i++) blocks[i] = memset(malloc(kBlockBytes), kPattern, kBlockBytes);
}

JNIEXPORT jint JNICALL Java_Visitors_damage(JNIEnv* jni, jclass visitors) {
  int changed = 0;
  for (int i = 0; i < kBlocks && blocks[i] != NULL; i++) {
    for (int at = 0; at < kBlockBytes; at++) changed += blocks[i][at] != kPattern;
  }
  return changed;
}
