import java.io.FileInputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Random;

/**
 * Usage: java Kernel [CPU seconds]
 * Truth: main spends half of its CPU time under inKernel(), nearly all of that in the read system
 * call, and half under inUser(). Each round runs whichever is behind. Prints the measured split.
 */
public class Kernel {
    static volatile long sink;

    static void inKernel(FileChannel zeros, ByteBuffer buffer, int rounds) throws IOException {
        for (int i = 0; i < rounds; i++) {
            buffer.clear();
            zeros.read(buffer);
        }
    }

    static long inUser(long x, int rounds) {
        for (int i = 0; i < rounds * 20_000; i++) { x ^= x << 13; x ^= x >>> 7; x ^= x << 17; }
        return x;
    }

    public static void main(String[] args) throws IOException {
        double seconds = args.length > 0 ? Double.parseDouble(args[0]) : 5;
        ThreadMXBean cpu = ManagementFactory.getThreadMXBean();
        FileChannel zeros = new FileInputStream("/dev/zero").getChannel();
        ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 20);
        Random random = new Random(1);
        long x = 1, kernel = 0, user = 0;
        System.out.println("READY");
        while (kernel + user < seconds * 1e9) {
            int rounds = 250 + random.nextInt(750);  // Several ticks, for a small sampling error.
            long start = cpu.getCurrentThreadCpuTime();
            if (kernel < user) {
                inKernel(zeros, buffer, rounds);
                kernel += cpu.getCurrentThreadCpuTime() - start;
            } else {
                x = inUser(x, rounds);
                user += cpu.getCurrentThreadCpuTime() - start;
            }
        }
        sink = x;
        System.out.printf("RESULT kernel=%.2f%n", 100.0 * kernel / (kernel + user));
    }
}
