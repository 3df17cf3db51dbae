// Preloaded into qemu-user, which maps a program's code without the right to run it. With this,
// /proc/PID/maps shows that right, as it does on a real machine.
#include <sys/personality.h>

__attribute__((constructor)) static void let_readable_memory_run(void) {
  personality(READ_IMPLIES_EXEC);
}
