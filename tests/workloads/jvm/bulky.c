/* The library of which Bulky.java loads many copies. */

void Java_Bulky_spin(void) {
  for (volatile int turn = 0; turn < 200000; turn++) {
  }
}
