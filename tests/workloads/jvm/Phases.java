import java.io.BufferedReader;
import java.io.InputStreamReader;

/**
 * Usage: java Phases [exit code]   (it ends with its input)
 * Truth: the thread "worker" uses nearly all the CPU, in spin(), which early() calls until a line
 * is read and late() from then on. Each line is answered with "heard LINE". Two clerks, whose names
 * are wide and would clear a screen, each allocate a long[] in pack(), throw a Refused in refuse(),
 * and wait in book() for a lock whose holder sleeps in nap().
 */
public class Phases {
    static final class Refused extends RuntimeException {}

    static final Object LEDGER = new Object();
    static volatile boolean heard;
    static volatile long sink;
    static volatile long[] parcel;

    static long spin(long x) {
        for (int i = 0; i < 100_000; i++) { x ^= x << 13; x ^= x >>> 7; x ^= x << 17; }
        return x;
    }
    static void early() { while (!heard) sink = spin(sink + 1); }
    static void late() { while (heard) sink = spin(sink + 1); }
    static void work() { early(); late(); }

    static void pack() { parcel = new long[20_000]; }
    static void refuse() { throw new Refused(); }
    static void nap() throws InterruptedException { Thread.sleep(10); }
    static void book() throws InterruptedException { synchronized (LEDGER) { nap(); } }

    static void serve() {
        while (true) {
            try {
                pack();
                book();
                Thread.sleep(1);
                refuse();
            } catch (Refused | InterruptedException expected) {}
        }
    }

    public static void main(String[] args) throws Exception {
        new Thread(Phases::work, "worker").start();
        for (int i = 1; i <= 2; i++) new Thread(Phases::serve, "\u66f8\u8a18\u001b[2J\n" + i).start();
        System.out.println("READY");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; heard = true) {
            System.out.println("heard " + line);
        }
        System.exit(args.length > 0 ? Integer.parseInt(args[0]) : 0);
    }
}
