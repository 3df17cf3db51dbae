import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.function.LongUnaryOperator;

/**
 * Usage: java -Xbatch Heated MEGABYTES
 * Truth: it defines class after class, and calls each until it is compiled, to much code. It ends once
 * the code cache has grown by that much in all, whatever was freed in between. Under runEven() there is
 * only ever Heated$Even, and under runOdds() only Heated$Odds.
 */
public class Heated {
    static volatile long sink;

    public static class Even implements LongUnaryOperator {
        static long a(long x) { return x * 31 + (x >>> 9); }
        static long b(long x) { return a(a(a(a(x)))); }
        static long c(long x) { return b(b(b(b(x)))); }
        static long d(long x) { return c(c(c(c(x)))); }
        public long applyAsLong(long x) { return d(d(d(d(x)))); }
    }

    static class Loader extends ClassLoader {
        LongUnaryOperator make(String code) throws Exception {
            byte[] bytes = code.getBytes(StandardCharsets.ISO_8859_1);
            return (LongUnaryOperator) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    static void heat(LongUnaryOperator work) {
        for (int call = 0; call < 2000; call++) sink = work.applyAsLong(sink);
    }
    static void runEven(LongUnaryOperator work) { heat(work); }
    static void runOdds(LongUnaryOperator work) { heat(work); }

    static long codeBytes() {
        long sum = 0;
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getName().startsWith("Code")) sum += pool.getUsage().getUsed();
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        byte[] file = Files.readAllBytes(Paths.get(Heated.class.getResource("Heated$Even.class").toURI()));
        String even = new String(file, StandardCharsets.ISO_8859_1), odds = even.replace("Even", "Odds");
        System.out.println("READY");
        for (long round = 1, left = Long.parseLong(args[0]) << 20; left > 0; round++) {
            long before = codeBytes();
            if (round % 2 == 0) runEven(new Loader().make(even)); else runOdds(new Loader().make(odds));
            left -= Math.max(codeBytes() - before, 0);
            if (round % 50 == 0) System.gc();
        }
    }
}
