import java.nio.file.Paths;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import java.util.zip.Deflater;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;

/**
 * Usage: java Flight OUT.jfr [EVENT#SETTING=VALUE…]
 * Truth: it records itself with JFR's "profile" settings, and those given.
 * In each of 3 rounds main is busy in a lambda that calls größe𝛑(), 100 calls deep in descend(),
 * in allocate() and in zlib. It waits once for the Flight$Gate and once for a ReentrantLock, sleeps
 * in rest(), makes 5 Flight$Refused in refuse() and 2 Flight$Broken in fail(), and asks for a
 * collection. Each round ends a chunk of the flight recording.
 */
public class Flight {
    static final class Gate {}

    static final class Refused extends RuntimeException {
        Refused() { super("no \"entry\"; größe \ud835\uded1"); }
    }

    static final class Broken extends Error {}

    static final Gate GATE = new Gate();
    static final ReentrantLock LOCK = new ReentrantLock();
    static volatile long sink;
    static volatile Object kept;
    static volatile boolean held;

    static void größe𝛑() {
        for (int i = 0; i < 100_000; i++) sink += i;
    }

    static void descend(int depth) {
        if (depth == 0) größe𝛑(); else descend(depth - 1);
    }

    static void allocate() {
        for (int i = 0; i < 100; i++) kept = new long[1000];
    }

    static void compress() {
        Deflater deflater = new Deflater();
        deflater.setInput(new byte[1 << 20]);
        deflater.finish();
        deflater.deflate(new byte[1 << 16]);
        deflater.end();
    }

    static void repeat(double seconds, Runnable work) {
        for (long start = System.nanoTime(); System.nanoTime() - start < seconds * 1e9; ) work.run();
    }

    static void rest() {
        try {
            Thread.sleep(50);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void holdUntil(Thread waiter, Thread.State state) {
        held = true;
        while (waiter.getState() != state) Thread.yield();
        rest();
    }

    static void contend(Runnable hold, Runnable take) throws InterruptedException {
        held = false;
        Thread holder = new Thread(hold, "holder \"1\"; größe");
        holder.start();
        while (!held) Thread.yield();
        take.run();
        holder.join();
    }

    static void viaMonitor() {
        synchronized (GATE) { sink++; }
    }

    static void viaLock() {
        LOCK.lock();
        LOCK.unlock();
    }

    static void refuse() { kept = new Refused(); }

    static void fail() { kept = new Broken(); }

    public static void main(String[] args) throws Exception {
        Map<String, String> settings = new HashMap<>(Configuration.getConfiguration("profile").getSettings());
        for (int i = 1; i < args.length; i++) settings.put(args[i].split("=")[0], args[i].split("=")[1]);
        Recording recording = new Recording(settings);
        recording.start();
        double part = 0.15;
        Thread main = Thread.currentThread();
        System.out.println("READY");
        for (int round = 0; round < 3; round++) {
            for (int i = 0; i < 5; i++) refuse();
            for (int i = 0; i < 2; i++) fail();
            repeat(part, () -> größe𝛑());
            repeat(part, () -> descend(100));
            repeat(part, Flight::allocate);
            repeat(part, Flight::compress);
            contend(() -> {
                synchronized (GATE) { holdUntil(main, Thread.State.BLOCKED); }
            }, Flight::viaMonitor);
            contend(() -> {
                LOCK.lock();
                holdUntil(main, Thread.State.WAITING);
                LOCK.unlock();
            }, Flight::viaLock);
            rest();
            System.gc();
            try (Recording other = new Recording()) { other.start(); }
        }
        recording.stop();
        recording.dump(Paths.get(args[0]));
    }
}
