import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongUnaryOperator;

/**
 * Usage: java Churn PAUSE_MS
 * Truth: until its input ends, threads compute, allocate, contend and throw, short threads come and
 * go, and classes are loaded and dropped. Each thread pauses so long between its steps. Every result
 * is compared with one from before READY, and a wrong one prints WRONG. A line of input is answered
 * by "ALIVE line" once every thread has made a step. All other output is the same in every run.
 */
public class Churn {
    static final int SEEDS = 16, KINDS = 4;
    static final long[][] EXPECTED = new long[KINDS][SEEDS];
    static final AtomicLongArray STEPS = new AtomicLongArray(KINDS);
    static final Object[] KEPT = new Object[512];
    static final Object MONITOR = new Object();
    static final ReentrantLock LOCK = new ReentrantLock();
    static byte[] guestCode;

    public static class Guest implements LongUnaryOperator {
        public long applyAsLong(long x) {
            for (int i = 0; i < 200_000; i++) x = x * 31 + (x >>> 17);
            return x;
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define() { return defineClass(null, guestCode, 0, guestCode.length); }
    }

    static long spin(long x, int rounds) {
        for (int i = 0; i < rounds; i++) { x ^= x << 13; x ^= x >>> 7; x ^= x << 17; }
        return x;
    }

    static long probed(long x) { return spin(x, 5_000); }

    static long descend(int depth, long x) { return depth == 0 ? probed(x) : descend(depth - 1, x + 1) + depth; }

    static long allocate(long x) {
        for (int i = 0; i < 8; i++) {
            long[] numbers = new long[16 << i];
            numbers[i] = x;
            KEPT[(int) (x >>> 55)] = numbers;
            x = spin(numbers[i], 1_000);
        }
        return x;
    }

    static long contend(long x) {
        synchronized (MONITOR) { x = spin(x, 1_000); }
        LOCK.lock();
        try { return spin(x, 1_000); } finally { LOCK.unlock(); }
    }

    static long fail(long x) {
        try {
            if ((x & 15) == 0) throw new IllegalStateException("step " + x);
            long[] none = (x & 15) == 1 ? null : new long[1];
            return x + none.length;
        } catch (IllegalStateException | NullPointerException expected) {
            return x + 7;
        }
    }

    static long work(long x) {
        for (int i = 0; i < 16; i++) x = fail(contend(allocate(descend((int) (x & 31), x))));
        return x;
    }

    static long step(int kind, long seed) throws Exception {
        if (kind < 2) return work(seed + kind);
        if (kind == 2) {
            return ((LongUnaryOperator) new Loader().define().getConstructor().newInstance()).applyAsLong(seed);
        }
        long[] result = {0};
        Thread brief = new Thread(() -> result[0] = spin(seed, 100_000), "brief");
        brief.start();
        brief.join();
        return result[0];
    }

    static void repeat(int kind, int pauseMs) {
        try {
            for (long round = 0; ; round = STEPS.incrementAndGet(kind)) {
                int seed = (int) (round % SEEDS);
                if (step(kind, seed + 1) != EXPECTED[kind][seed]) System.out.println("WRONG " + kind);
                if (kind == 2 && round % 200 == 199) System.gc();
                if (kind >= 2 || pauseMs > 0) Thread.sleep(kind < 2 ? pauseMs : 10 + 10 * pauseMs);
            }
        } catch (Exception unexpected) {
            System.out.println("WRONG " + unexpected);
        }
    }

    public static void main(String[] args) throws Exception {
        int pauseMs = Integer.parseInt(args[0]);
        ByteArrayOutputStream code = new ByteArrayOutputStream();
        try (InputStream file = Churn.class.getResourceAsStream("Churn$Guest.class")) {
            for (int next; (next = file.read()) >= 0; ) code.write(next);
        }
        guestCode = code.toByteArray();
        for (int kind = 0; kind < KINDS; kind++) {
            for (int seed = 0; seed < SEEDS; seed++) EXPECTED[kind][seed] = step(kind, seed + 1);
            int own = kind;
            Thread thread = new Thread(() -> repeat(own, pauseMs), "churn-" + kind);
            thread.setDaemon(true);
            thread.start();
        }
        System.out.println("READY");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            long[] before = new long[KINDS];
            for (int kind = 0; kind < KINDS; kind++) before[kind] = STEPS.get(kind);
            for (int kind = 0; kind < KINDS; kind++) {
                while (STEPS.get(kind) == before[kind]) Thread.sleep(1);
            }
            System.out.println("ALIVE " + line);
        }
        for (int kind = 0; kind < KINDS; kind++) System.out.println(step(kind, 99));
    }
}
