import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.locks.LockSupport;

/**
 * Usage: java Bulky CLASSES FOLDER
 * Truth: before it is ready, it defines that many classes, and loads each copy of bulky.c's library
 * that is in the folder. From then on it is busy in spin(), under work(). At the end of its input it
 * prints the longest time for which that thread went without a turn.
 */
public class Bulky {
    static class Class0000000 {}

    static class Loader extends ClassLoader {
        void define(String code) {
            defineClass(null, code.getBytes(StandardCharsets.ISO_8859_1), 0, code.length());
        }
    }

    static final Loader LOADER = new Loader();
    static volatile long longestPause, turns;

    static native void spin();

    static void turn() {
        spin();
        turns++;
    }

    static void work() {
        for (long last = System.nanoTime(), now; ; last = now) {
            turn();
            LockSupport.parkNanos(200_000);
            now = System.nanoTime();
            if (turns > 1) longestPause = Math.max(longestPause, now - last);
        }
    }

    public static void main(String[] args) throws Exception {
        byte[] file = Files.readAllBytes(Paths.get(Bulky.class.getResource("Bulky$Class0000000.class").toURI()));
        String[] parts = new String(file, StandardCharsets.ISO_8859_1).split("0000000");
        for (int i = Integer.parseInt(args[0]); i > 0; i--) LOADER.define(String.join("" + (1_000_000 + i), parts));
        for (File library : new File(args[1]).listFiles()) System.load(library.getAbsolutePath());
        System.gc();
        Thread worker = new Thread(Bulky::work, "worker");
        worker.setDaemon(true);
        worker.start();
        while (turns < 2) Thread.sleep(1);
        System.out.println("READY");
        while (System.in.read() >= 0) {}
        System.out.println("RESULT pause_ms=" + longestPause / 1_000_000);
    }
}
