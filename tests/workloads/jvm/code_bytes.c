// For Woven.java: the size of all the bytecode that a class now has.

#include <jvmti.h>

JNIEXPORT jint JNICALL Java_Woven_00024Work_codeBytes(JNIEnv* jni, jclass caller, jclass type) {
  (void)caller;
  JavaVM* vm = NULL;
  jvmtiEnv* jvmti = NULL;
  (*jni)->GetJavaVM(jni, &vm);
  if ((*vm)->GetEnv(vm, (void**)&jvmti, JVMTI_VERSION_1_1) != JNI_OK) return -1;
  const jvmtiCapabilities capabilities = {.can_get_bytecodes = 1};
  (*jvmti)->AddCapabilities(jvmti, &capabilities);
  jint count = 0;
  jint total = 0;
  jmethodID* methods = NULL;
  (*jvmti)->GetClassMethods(jvmti, type, &count, &methods);
  for (jint index = 0; index < count; ++index) {
    jint size = 0;
    unsigned char* code = NULL;
    if ((*jvmti)->GetBytecodes(jvmti, methods[index], &size, &code) != JVMTI_ERROR_NONE) continue;
    total += size;
    (*jvmti)->Deallocate(jvmti, code);
  }
  (*jvmti)->Deallocate(jvmti, (unsigned char*)methods);
  (*jvmti)->DisposeEnvironment(jvmti);
  return total;
}
