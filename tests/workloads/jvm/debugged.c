// The native methods of Debugged.java.

#include <jvmti.h>

static jfieldID Balance(JNIEnv* jni, jobject account) {
  return (*jni)->GetFieldID(jni, (*jni)->GetObjectClass(jni, account), "balance", "J");
}

JNIEXPORT jlong JNICALL Java_Debugged_swap(JNIEnv* jni, jclass type, jobject account, jlong value) {
  if (value < 0) {
    (*jni)->ThrowNew(jni, (*jni)->FindClass(jni, "java/lang/IllegalArgumentException"), "negative");
    return 0;
  }
  const jlong old = (*jni)->GetLongField(jni, account, Balance(jni, account));
  (*jni)->SetLongField(jni, account, Balance(jni, account), value);
  return old;
}

JNIEXPORT jint JNICALL Java_Debugged_sendFromNative(JNIEnv* jni, jclass type) {
  jmethodID send = (*jni)->GetStaticMethodID(jni, type, "send", "(Ljava/lang/String;JD)I");
  return (*jni)->CallStaticIntMethod(jni, type, send, (*jni)->NewStringUTF(jni, "c"), 1L, 1.0);
}

// A running JVM offers these only if an agent took them as it started.
JNIEXPORT jint JNICALL Java_Debugged_debugCapabilities(JNIEnv* jni, jclass type) {
  JavaVM* vm;
  jvmtiEnv* jvmti;
  jvmtiCapabilities has;
  (*jni)->GetJavaVM(jni, &vm);
  (*vm)->GetEnv(vm, (void**)&jvmti, JVMTI_VERSION_1_1);
  (*jvmti)->GetPotentialCapabilities(jvmti, &has);
  return has.can_access_local_variables + has.can_generate_single_step_events +
         has.can_generate_method_entry_events + has.can_generate_method_exit_events +
         has.can_generate_exception_events + has.can_generate_frame_pop_events +
         has.can_force_early_return + has.can_pop_frame;
}
