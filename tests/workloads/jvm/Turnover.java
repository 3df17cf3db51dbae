import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;

/**
 * Usage: java -XX:MetaspaceSize=256m -XX:-ClassUnloadingWithConcurrentMark Turnover
 * Truth: until it is killed, round N starts and joins a few threads, and defines the class GuestN in
 * a loader of its own. Its 400 methods call each other, from m0 to m399, and that one calls spin().
 * So each round that is sampled brings 400 new names. Prints "ROUND N" after each tenth.
 * Classes are unloaded every 300 rounds, after a rest in which a profiler that is behind can catch up.
 * Without the flags, the JVM also unloads them at other times.
 */
public class Turnover {
    static final int METHODS = 400;
    static volatile long sink;

    // Time in which the thread did not run hardly counts, so each round is long enough to be sampled.
    public static void spin() {
        for (long left = 2_000_000, last = System.nanoTime(); left > 0; sink++) {
            long now = System.nanoTime();
            left -= Math.min(now - last, 50_000);
            last = now;
        }
    }

    static class Pool {
        final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        final DataOutputStream out = new DataOutputStream(bytes);
        int count = 1;

        int text(String text) throws IOException {
            out.writeByte(1);
            out.writeUTF(text);
            return count++;
        }
        int entry(int tag, int... parts) throws IOException {
            out.writeByte(tag);
            for (int part : parts) out.writeShort(part);
            return count++;
        }
    }

    static void shorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) out.writeShort(value);
    }

    static byte[] guest(String name) throws IOException {
        Pool pool = new Pool();
        int self = pool.entry(7, pool.text(name)), parent = pool.entry(7, pool.text("java/lang/Object"));
        int type = pool.text("()V"), code = pool.text("Code");
        int callee = pool.entry(10, pool.entry(7, pool.text("Turnover")), pool.entry(12, pool.text("spin"), type));
        ByteArrayOutputStream rest = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(rest);
        shorts(out, 0x21, self, parent, 0, 0, METHODS);
        for (int method = METHODS - 1; method >= 0; method--) {
            int own = pool.text("m" + method);
            shorts(out, 0x09, own, type, 1, code, 0, 16, 0, 0, 0, 4);
            out.write(new byte[] {(byte) 0xb8, (byte) (callee >> 8), (byte) callee, (byte) 0xb1});  // Call, return.
            shorts(out, 0, 0);
            callee = pool.entry(10, self, pool.entry(12, own, type));
        }
        shorts(out, 0);
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        shorts(new DataOutputStream(file), 0xcafe, 0xbabe, 0, 52, pool.count);
        pool.bytes.writeTo(file);
        rest.writeTo(file);
        return file.toByteArray();
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] code) { return defineClass(null, code, 0, code.length); }
    }

    public static void main(String[] args) throws Exception {
        System.out.println("READY");
        for (int round = 1; ; round++) {
            for (int i = 0; i < 2; i++) {
                Thread worker = new Thread(() -> sink++, "worker-" + round);
                worker.start();
                worker.join();
            }
            new Loader().define(guest("Guest" + round)).getMethod("m0").invoke(null);
            if (round % 300 == 150) {
                Thread.sleep(500);
                System.gc();
            }
            if (round % 10 == 0) System.out.println("ROUND " + round);
        }
    }
}
