/**
 * Usage: java Lavish SECONDS
 * Truth: 1,500 frames down, it allocates as fast as it can: three byte[] in many() for each in few().
 * So it is dear to profile. Prints the bytes of the arrays, with their headers.
 */
public class Lavish {
    static final int BYTES = 16 * 1024;
    static volatile byte[] sink;
    static long arrays;

    static void many() { for (int i = 0; i < 3; i++) sink = new byte[BYTES - 16]; }

    static void few() { sink = new byte[BYTES - 16]; }

    static void descend(int depth, long end) {
        if (depth > 0) {
            descend(depth - 1, end);
            return;
        }
        for (; System.nanoTime() < end; arrays += 4) {
            many();
            few();
        }
    }

    public static void main(String[] args) {
        System.out.println("READY");
        descend(1500, System.nanoTime() + (long) (Double.parseDouble(args[0]) * 1e9));
        System.out.println("RESULT bytes=" + arrays * BYTES);
    }
}
