import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;

/**
 * Usage: java Ailing MODE   (it runs until it is ended)
 * Truth: each mode has one ailment, or looks like one that it does not have.
 *   churn     churn() replaces the nodes of a large live graph, so collecting takes much of the time.
 *   leak      leak() adds 10 MB/s of byte[] to KEPT, among garbage.
 *   storm     fail() throws thousands of Ailing$Refused a second.
 *   starve    Tasks that sleep in block() queue for the common pool, of two threads.
 *   executor  The same in a fixed pool of three, whose queue no profiler sees.
 *   busy      Tasks queue for the common pool, but they compute, in crunch().
 *   healthy   It computes in crunch(), fills a bounded cache, takes a lock that is free, throws
 *             20 times a second, and has a pool with sleeping tasks and free threads.
 */
public class Ailing {
    static final class Refused extends RuntimeException {
        Refused() { super("not today"); }
    }

    static final class Node {
        Node next;
    }

    static final List<byte[]> KEPT = new ArrayList<>();
    static final Node[] GRAPH = new Node[200_000];
    static final byte[][] CACHE = new byte[4][];
    static volatile long sink;
    static volatile Object garbage;

    static void crunch() {
        long value = sink;
        for (int i = 0; i < 2_000_000; i++) value = value * 31 + (value >>> 7);
        sink = value;
    }

    static void churn(int round) {
        for (int i = 0; i < 10_000; i++) {
            Node node = new Node();
            node.next = new Node();
            GRAPH[(int) ((round * 10_000L + i) * 7919 % GRAPH.length)] = node;
        }
    }

    static void leak() { KEPT.add(new byte[100_000]); }

    static void fail() { throw new Refused(); }

    static void block(long milliseconds) {
        try {
            Thread.sleep(milliseconds);
        } catch (InterruptedException unexpected) {
            throw new IllegalStateException(unexpected);
        }
    }

    static void tryOnce() {
        try {
            fail();
        } catch (Refused expected) {
            sink++;
        }
    }

    static void round(String mode, int round, ExecutorService pool) {
        if (mode.equals("churn")) {
            churn(round);
        } else if (mode.equals("leak")) {
            leak();
            for (int i = 0; i < 20; i++) garbage = new byte[50_000];
            block(10);
        } else if (mode.equals("storm")) {
            for (int i = 0; i < 50; i++) tryOnce();
            block(5);
        } else if (mode.equals("starve") || mode.equals("executor")) {
            pool.execute(() -> block(100));
            block(10);
        } else if (mode.equals("busy")) {
            // The queue grows, however fast the machine is.
            int queued = ForkJoinPool.commonPool().getQueuedSubmissionCount();
            for (; queued < 200 + 10 * round; queued++) pool.execute(Ailing::crunch);
            block(10);
        } else {
            crunch();
            synchronized (CACHE) {
                CACHE[round % CACHE.length] = new byte[50_000];
            }
            if (round % 8 == 0) {
                tryOnce();
                pool.execute(() -> block(20));
            }
            block(3);
        }
    }

    public static void main(String[] args) {
        String mode = args[0];
        System.setProperty("java.util.concurrent.ForkJoinPool.common.parallelism", "2");
        boolean common = mode.equals("starve") || mode.equals("busy");
        ExecutorService pool = common ? ForkJoinPool.commonPool() : Executors.newFixedThreadPool(3);
        long warm = System.nanoTime() + 700_000_000L;
        int round = 0;
        while (System.nanoTime() < warm) round(mode, round++, pool);
        System.out.println("READY");
        while (true) round(mode, round++, pool);
    }
}
