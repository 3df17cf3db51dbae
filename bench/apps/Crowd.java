import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;

/**
 * Usage: java Crowd BUSY IDLE DEPTH   (it runs until its input ends)
 * Each busy thread calls every() over and over, DEPTH frames deep; the others never wake. A line of
 * input is answered with the calls so far, and the time in nanoseconds. measures/crowd.py adds the methods.
 */
public class Crowd {
    static final int LINE = 16;  // Keeps the threads' counts in cache lines of their own.
    static volatile long sink;

    // METHODS

    static long descend(int depth, long x) { return (depth > 1 ? descend(depth - 1, x) : every(x)) | 1; }

    static void start(Runnable work) {
        Thread thread = new Thread(null, work, "crowd", 512 << 10);
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) throws Exception {
        int busy = Integer.parseInt(args[0]), idle = Integer.parseInt(args[1]), depth = Integer.parseInt(args[2]);
        AtomicLongArray calls = new AtomicLongArray(busy * LINE);
        for (int i = 0; i < 500; i++) sink = descend(depth, i);
        for (int i = 0; i < idle; i++) start(() -> { while (true) LockSupport.park(); });
        for (int i = 0; i < busy; i++) {
            int own = i * LINE;
            start(() -> { for (long x = 1; x != 0; calls.incrementAndGet(own)) x = descend(depth, x); });
        }
        System.out.println("READY");
        while (System.in.read() >= 0) {
            long sum = 0;
            for (int i = 0; i < busy; i++) sum += calls.get(i * LINE);
            System.out.println("CALLS " + sum + " " + System.nanoTime());
        }
    }
}
