// A JVMTI agent that has its JVM tell every later agent that it is JDK 99.
#include <jvmti.h>
#include <string.h>

static jvmtiError (*own_property)(jvmtiEnv*, const char*, char**);

static jvmtiError Property(jvmtiEnv* jvmti, const char* name, char** value) {
  if (strcmp(name, "java.vm.specification.version") != 0) return own_property(jvmti, name, value);
  const jvmtiError error = (*jvmti)->Allocate(jvmti, sizeof("99"), (unsigned char**)value);
  if (error == JVMTI_ERROR_NONE) strcpy(*value, "99");
  return error;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options, void* reserved) {
  jvmtiEnv* jvmti = NULL;
  if ((*vm)->GetEnv(vm, (void**)&jvmti, JVMTI_VERSION_1_1) != JNI_OK) return JNI_ERR;
  // All environments share one table, which can be written.
  struct jvmtiInterface_1_* table = (struct jvmtiInterface_1_*)*jvmti;
  own_property = table->GetSystemProperty;
  table->GetSystemProperty = Property;
  return JNI_OK;
}
