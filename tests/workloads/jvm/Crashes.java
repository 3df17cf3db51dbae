import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Field;
import java.util.LinkedList;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/**
 * Usage: java Crashes LIBRARY   (built from native/crashes.c; each line of stdin is a way to die)
 * Truth: main calls fail(), which dies that way just after a collection and a caught exception.
 * Meanwhile "spinner" is in spin() and "sleeper" in nap(). It survives "child", "chain", "worker",
 * "exit" (with 0, after main has thrown) and "storm" (millions of faults that the JVM handles).
 */
public class Crashes {
    static final List<byte[]> KEPT = new LinkedList<>();
    static volatile boolean spinning;
    static volatile String nothing;
    static volatile long sink;

    static native int die(String how);

    static void spin() {
        while (true) spinning = true;
    }

    static void nap() {
        try {
            Thread.sleep(Long.MAX_VALUE);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static Thread start(String name, boolean daemon, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(daemon);
        thread.start();
        return thread;
    }

    static void poke() throws Exception {
        Class<?> type = Class.forName("sun.misc.Unsafe");
        Field field = type.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        type.getMethod("putInt", long.class, int.class).invoke(field.get(null), 0x7000_0000_0010L, 1);
    }

    static int recurse(int depth) {
        return recurse(depth + 1) + 1;
    }

    static void raise() {
        throw new IllegalStateException("on purpose");
    }

    static void storm() {
        long nulls = 0;
        long overflows = 0;
        while (nulls < 2_000_000) {
            try {
                sink += nothing.length();
            } catch (NullPointerException e) {
                if (++nulls % 2000 != 0) continue;
                try {
                    recurse(0);
                } catch (StackOverflowError deep) {
                    overflows++;
                }
            }
        }
        System.out.println("RESULT nulls=" + nulls + " overflows=" + overflows);
    }

    static void twice() throws InterruptedException {
        CountDownLatch both = new CountDownLatch(2);
        Runnable work = () -> {
            both.countDown();
            while (both.getCount() > 0) Thread.yield();
            die("segv");
        };
        start("first", false, work);
        start("second", false, work).join();
    }

    static void race() throws InterruptedException {
        CountDownLatch running = new CountDownLatch(1);
        start("racer", true, () -> {
            running.countDown();
            die("abort");
        });
        running.await();
        Thread.sleep(1000);
        System.exit(0);
    }

    static void exitAfter(Thread main) {
        while (main.isAlive()) Thread.yield();
        System.exit(0);
    }

    static void fail(String how) throws Exception {
        Thread main = Thread.currentThread();
        switch (how) {
            case "unsafe": poke(); break;
            case "throw": raise(); break;
            case "null": sink = nothing.length(); break;
            case "overflow": recurse(0); break;
            case "full": while (true) KEPT.add(new byte[100]);
            case "worker": start("worker", false, Crashes::raise).join(); break;
            case "exit": start("leaver", false, () -> exitAfter(main)); raise(); break;
            case "twice": twice(); break;
            case "race": race(); break;
            case "storm": storm(); break;
            default: System.out.println("RESULT returned=" + die(how));
        }
    }

    public static void main(String[] args) throws Exception {
        System.load(args[0]);
        Thread sleeper = start("sleeper", true, Crashes::nap);
        while (sleeper.getState() != Thread.State.TIMED_WAITING) Thread.sleep(1);
        System.out.println("READY");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String how; (how = input.readLine()) != null; ) {
            start("spinner", true, Crashes::spin);
            while (!spinning) Thread.sleep(1);
            System.gc();
            try {
                Integer.parseInt(how);
            } catch (NumberFormatException expected) {
                sink++;
            }
            fail(how);
        }
    }
}
