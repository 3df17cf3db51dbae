import java.io.*;
import java.lang.ref.WeakReference;
import java.lang.reflect.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;

/**
 * Usage: java Woven [LIBRARY], and then a line "SCENE [NUMBER]" on stdin for each scene to play.
 * Truth: each scene calls its methods exactly NUMBER times, and prints "ANSWER" and its result,
 * which no probe but a fault changes. The scenes `result` and `size` take a name instead, and the
 * second needs the library built from code_bytes.c as the program's argument.
 */
public class Woven {
    enum Size { SMALL, LARGE { } }

    static class Shape {
        static int made;
        int sides;

        Shape(int sides) {
            if (sides < 0) throw new IllegalArgumentException("no sides");
            this.sides = sides;
        }

        int inherited() { return sides; }
    }

    static class Square extends Shape implements Comparable<Square>, Named {
        String label;
        double area;

        Square(int sides) {
            super(sides);
            made++;
        }

        public int compareTo(Square other) { return sides - other.sides; }
    }

    interface Named {
        default String name() { return "nameless"; }
    }

    interface Priced { int price(); }

    static class Work {
        static final Object LOCK = new Object();
        static final RuntimeException RARE = new RuntimeException();
        static long total;

        static int tiny(int x) { return x + 1; }

        static void rare(int x) {
            if (x % 1000 == 0) throw RARE;
        }

        static int sum(int count) {
            int sum = 0;
            for (int i = 0; i < count; i++) {
                int square = i * i;
                sum += square;  // sum
            }
            return sum;  // return
        }

        static synchronized int locked(int x) {
            synchronized (LOCK) {
                if (x % 10 == 0) throw new IllegalStateException("tenth");
                total += x;  // locked
                return x;
            }
        }

        static long every(boolean z, byte b, char c, short s, int i, long j, float f, double d,
                          String text, int[] numbers, Size size, Object boxed) {
            return j + i;
        }

        static int down(int depth) { return down(depth + 1) + 1; }

        static int nap(int x) throws InterruptedException {
            Thread.sleep(1);
            return x;  // awake
        }

        static int hold(CountDownLatch inside, CountDownLatch gate) throws InterruptedException {
            inside.countDown();
            while (!gate.await(1, TimeUnit.HOURS)) total++;
            return 42;  // released
        }

        static IntUnaryOperator doubler() { return x -> 2 * x; }

        static native int codeBytes(Class<?> type);
    }

    static class Results {
        static class Failure extends IOException {
            Failure(String message) { super(message); }
        }

        static boolean flag() { return false; }
        static char letter() { return 'a'; }
        static byte small() { return 1; }
        static long big() { return 1; }
        static float single() { return 1; }
        static double real() { return 1; }
        static String text() { return "own"; }
        static Integer boxed() { return 1; }
        static Object any() { return "own"; }
    }

    static class Late {
        static int count = 7;

        static int work(int x) {
            return x + count;  // late
        }
    }

    public static class Plugin implements IntUnaryOperator {
        public static class Failure extends RuntimeException { }

        static int last;

        public int applyAsInt(int x) {
            last = x;  // plugin
            return x + 1;
        }
    }

    /** Leaves only java.* to the boot loader, as OSGi does. */
    static class Island extends ClassLoader {
        Island() { super(null); }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.startsWith("java.")) return super.loadClass(name, resolve);
            try {
                Path folder = Paths.get(System.getProperty("java.class.path"));
                byte[] file = Files.readAllBytes(folder.resolve(name + ".class"));
                Class<?> loaded = findLoadedClass(name);
                return loaded != null ? loaded : defineClass(name, file, 0, file.length);
            } catch (IOException absent) {
                throw new ClassNotFoundException(name);
            }
        }
    }

    static class Scenes {
        static final List<IntUnaryOperator> plugins = new ArrayList<>();
        static final CountDownLatch gate = new CountDownLatch(1);
        static final List<Future<Integer>> pending = new ArrayList<>();
        static volatile boolean busy;

        static Future<Integer> inBackground(Callable<Integer> task) {
            FutureTask<Integer> future = new FutureTask<>(task);
            Thread thread = new Thread(future);
            thread.setDaemon(true);
            thread.start();
            return future;
        }

        static long sumOf(List<Future<Integer>> futures) throws Exception {
            long sum = 0;
            for (Future<Integer> future : futures) sum += future.get();
            futures.clear();
            return sum;
        }

        static long tiny(int calls) {
            long sum = 0;
            for (int i = 0; i < calls; i++) sum += Work.tiny(i);
            return sum;
        }

        static long heat() {
            long sum = 0;
            for (int i = 0; i < 20_000; i++) sum += tiny(1000);
            return sum;
        }

        static int rare(int calls) {
            int errors = 0;
            for (int i = 0; i < calls; i++) {
                try {
                    Work.rare(i);
                } catch (RuntimeException expected) {
                    errors++;
                }
            }
            return errors;
        }

        static long shapes(int calls) {
            long sum = 0;
            for (int i = 0; i < calls; i++) {
                try {
                    Square square = new Square(i % 10 == 0 ? -1 : i);
                    Comparable<Square> comparable = square;
                    sum += comparable.compareTo(square) + square.name().length();
                } catch (IllegalArgumentException expected) {
                    sum += 1000;
                }
            }
            return sum;
        }

        static long locked(int calls) {
            long sum = 0;
            for (int i = 0; i < calls; i++) {
                try {
                    sum += Work.locked(i);
                } catch (IllegalStateException expected) {
                    sum--;
                }
            }
            return sum;
        }

        static String fields() {
            Square square = new Square(4);
            square.sides = 5;
            square.label = "five";
            square.area = 2.5;
            try {
                square = null;
                square.sides = 6;
            } catch (NullPointerException expected) {
                Late.count = 8;
            }
            return "written";
        }

        static long async(int calls) throws Exception {
            IntUnaryOperator doubler = Work.doubler();
            for (int i = 0; i < calls; i++) {
                int x = i;
                pending.add(CompletableFuture.supplyAsync(() -> doubler.applyAsInt(x)));
            }
            return sumOf(pending);
        }

        static long virtual(int calls) throws Exception {
            ExecutorService threads = (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
            for (int i = 0; i < calls; i++) {
                int x = i;
                pending.add(threads.submit(() -> Work.nap(x)));
            }
            return sumOf(pending);
        }

        static long library(int calls) {
            Map<String, Integer> counts = new TreeMap<>();
            for (int i = 0; i < calls; i++) {
                counts.merge(String.format("%03x", i % 50), i, Integer::sum);
            }
            return counts.values().stream().mapToLong(x -> x).sum() + counts.toString().hashCode();
        }

        static long bits(int calls) {
            BitSet bits = new BitSet();
            for (int i = 0; i < calls; i++) bits.flip(i);
            return bits.cardinality();
        }

        static long sql(int calls) {
            long sum = 0;
            for (int i = 0; i < calls; i++) {
                sum += java.sql.Time.valueOf("01:02:03").toString().length();
            }
            return sum;
        }

        static long plugins(int calls) {
            long sum = 0;
            for (IntUnaryOperator plugin : plugins) {
                for (int i = 0; i < calls; i++) sum += plugin.applyAsInt(i);
            }
            return sum;
        }

        static int load() throws Exception {
            Class<?> type = new Island().loadClass("Woven$Plugin");
            plugins.add((IntUnaryOperator) type.getConstructor().newInstance());
            return plugins.size();
        }

        static String drop() throws InterruptedException {
            List<WeakReference<Object>> loaders = new ArrayList<>();
            plugins.forEach(
                one -> loaders.add(new WeakReference<>(one.getClass().getClassLoader())));
            plugins.clear();
            for (int tries = 0; tries < 200; tries++) {
                System.gc();
                if (loaders.stream().allMatch(loader -> loader.get() == null)) return "collected";
                Thread.sleep(50);
            }
            return "kept";
        }

        static String overflow(int times) {
            for (int i = 0; i < times; i++) {
                try {
                    return "returned " + Work.down(0);
                } catch (StackOverflowError expected) {
                    Work.total++;
                }
            }
            return "overflowed";
        }

        // Tries again in each frame on the way up, so the first to succeed has the least room.
        static int bottom() {
            try {
                return bottom();
            } catch (StackOverflowError full) {
                return Late.work(0);
            }
        }

        static long starve(int calls) {
            Object[] hoard = null;
            for (int size = 1 << 16; size > 0;) {
                try {
                    Object[] more = new Object[size];
                    more[0] = hoard;
                    hoard = more;
                } catch (OutOfMemoryError full) {
                    size /= 16;
                }
            }
            return tiny(calls) + (hoard == null ? 1 : 0);
        }

        static String hold() throws InterruptedException {
            CountDownLatch inside = new CountDownLatch(1);
            pending.add(inBackground(() -> Work.hold(inside, gate)));
            inside.await();
            return "holding";
        }

        static String churn(int threads) {
            busy = true;
            for (int i = 0; i < threads; i++) {
                pending.add(inBackground(() -> {
                    int wrong = 0;
                    while (busy) {
                        if (Work.sum(10) != 285 || tiny(10) != 55 || locked(11) != 43) wrong++;
                        Thread.sleep(0, 100_000);
                    }
                    return wrong;
                }));
            }
            return "churning";
        }

        static long release() throws Exception {
            busy = false;
            gate.countDown();
            return sumOf(pending);
        }

        static long metaspace() {
            System.gc();
            return java.lang.management.ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getName().equals("Metaspace"))
                .mapToLong(pool -> pool.getUsage().getUsed()).sum();
        }

        static Object play(String scene, String word) throws Exception {
            int number = word.matches("\\d+") ? Integer.parseInt(word) : 0;
            switch (scene) {
                case "tiny": return tiny(number);
                case "heat": return heat();
                case "rare": return rare(number);
                case "sum": return Work.sum(number);
                case "shapes": return shapes(number);
                case "locked": return locked(number);
                case "fields": return fields();
                case "async": return async(number);
                case "virtual": return virtual(number);
                case "library": return library(number);
                case "bits": return bits(number);
                case "sql": return sql(number);
                case "late": return Late.work(number);
                case "load": return load();
                case "plugins": return plugins(number);
                case "drop": return drop();
                case "overflow": return overflow(number);
                case "bottom": return bottom();
                case "starve": return starve(number);
                case "hold": return hold();
                case "churn": return churn(number);
                case "release": return release();
                case "metaspace": return metaspace();
                case "result": return Results.class.getDeclaredMethod(word).invoke(null);
                case "size": return Work.codeBytes(Class.forName(word));
                case "every":
                    return Work.every(true, (byte) -2, 'é', (short) -3, -4, 1L << 40, 0.1f, -2.5,
                                      "smile 😀", new int[] {1, 2}, Size.LARGE, 7L);
                default: throw new IllegalArgumentException(scene);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) System.load(args[0]);
        for (Class<?> type : Arrays.asList(Work.class, Square.class, Results.class, Scenes.class)) {
            Class.forName(type.getName());
        }
        Class<?> unlinked = Priced.class;
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("READY");
        for (String line; (line = input.readLine()) != null;) {
            String[] words = (line + " 0").split(" ");
            Object answer;
            try {
                answer = Scenes.play(words[0], words[1]);
            } catch (Exception thrown) {
                answer = thrown instanceof InvocationTargetException ? thrown.getCause() : thrown;
            }
            System.out.println("ANSWER " + answer);
        }
    }
}
