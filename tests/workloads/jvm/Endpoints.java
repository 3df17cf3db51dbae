// Endpoints: labelled requests on a shared pool.   Usage: Endpoints MODE [CPU seconds]
// Truth, by mode. Work under a label is in the method that has the label's value for its name.
//   pool     Requests for endpoint=/cart and /pay take 75% and 25% of the CPU time, measured and
//            printed. Each has a span, whose trace id begins with ca or ba. Between them the pool
//            runs chores, with no label.
//   virtual  The same on a virtual thread each, which yields and sleeps as it goes. From JDK 21.
//   events   Under /cart it allocates, throws and holds a lock; under /pay it waits for that lock.
//            One thread set role=sleeper before READY, and sleeps from then on.
//   storm    It does nothing but change a label between a run of a's and a shorter run of b's,
//            on short threads of which every other one sets none.
//   late     As pool, but it sets its first label only after a line of input.
//   reloads  It sets a label through a copy of the API that is then unloaded, and does chores.
//   hostile  It spins under odd labels, and is refused four, and one is cut.
import hotwick.Hotwick;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

@SuppressWarnings("try")
public class Endpoints {
    static final AtomicLong CART = new AtomicLong(), PAY = new AtomicLong();
    static final Object LOCK = new Object();
    static volatile long sink;
    static volatile Object kept;
    static long endNs;

    static long threadCpuNs() { return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime(); }
    static long processCpuNs() {
        return ((com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean())
            .getProcessCpuTime();
    }
    static boolean goesOn() { return processCpuNs() < endNs; }

    static void spin(int rounds) {
        long x = sink | 1;
        for (int i = 0; i < rounds; i++) { x ^= x << 13; x ^= x >>> 7; x ^= x << 17; }
        sink = x;
    }
    static void cart(int rounds) { spin(3 * rounds); }
    static void pay(int rounds) { spin(rounds); }
    static void chore() { spin(200_000); }

    static void sleep(long millis) {
        try { Thread.sleep(millis); } catch (InterruptedException e) { throw new IllegalStateException(e); }
    }

    static void request(long number, int rounds, boolean virtual) {
        boolean cart = number % 2 == 0;
        String trace = String.format("%s%030x", cart ? "ca" : "ba", number);
        try (Hotwick.Scope endpoint = Hotwick.label("endpoint", cart ? "/cart" : "/pay");
             Hotwick.Scope span = Hotwick.span(trace, String.format("%016x", number))) {
            try (Hotwick.Scope inner = Hotwick.label("endpoint", "/inner")) { sink++; }
            long start = virtual ? 0 : threadCpuNs();
            for (int part = 0; part < 4; part++) {
                if (cart) cart(rounds); else pay(rounds);
                if (virtual && part % 2 == 0) Thread.yield();
                if (virtual && part == 1) sleep(1);
            }
            (cart ? CART : PAY).addAndGet(virtual ? (cart ? 3L : 1L) * rounds : threadCpuNs() - start);
        }
    }

    static void serve(boolean virtual) throws Exception {
        ExecutorService pool = virtual
            ? (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null)
            : Executors.newFixedThreadPool(3);
        Semaphore room = new Semaphore(16);
        Random random = new Random(1);
        // Otherwise the first requests pay for the JIT and the clock's classes, whatever their size.
        for (int i = 0; i < 20_000; i++) spin(1000);
        threadCpuNs();
        for (long next = 1; goesOn(); next++) {
            long number = next;
            int rounds = 100_000 + random.nextInt(200_000);
            room.acquire();
            pool.execute(() -> { request(number, rounds, virtual); room.release(); });
            pool.execute(Endpoints::chore);
        }
        pool.shutdown();
        pool.awaitTermination(1, TimeUnit.HOURS);
        System.out.printf("RESULT cart=%.2f%n", 100.0 * CART.get() / (CART.get() + PAY.get()));
    }

    static void cartEvents() {
        for (int i = 0; i < 64; i++) kept = new byte[64 << 10];
        try { throw new IllegalStateException(); } catch (IllegalStateException e) { kept = e; }
        synchronized (LOCK) { spin(3_000_000); sleep(5); }
        sleep(1);
    }
    static void payEvents() {
        synchronized (LOCK) { sink++; }
        sleep(1);
    }

    static void events() throws Exception {
        Thread pay = new Thread(() -> {
            Hotwick.setLabel("endpoint", "/pay");
            while (goesOn()) payEvents();
        });
        pay.start();
        while (goesOn()) {
            try (Hotwick.Scope endpoint = Hotwick.label("endpoint", "/cart")) { cartEvents(); }
        }
        pay.join();
    }

    static void flip(String a, String b) {
        for (int i = 0; i < 20_000; i++) {
            Hotwick.setLabel("run", a);
            Hotwick.setSpan(-1, -1, -1);
            Hotwick.setLabel("run", b);
            Hotwick.setSpan(0x1111111111111111L, 0x1111111111111111L, 0x1111111111111111L);
        }
    }

    static void storm() throws Exception {
        String a = new String(new char[100]).replace('\0', 'a'), b = a.substring(40).replace('a', 'b');
        while (goesOn()) {
            for (Runnable work : new Runnable[] {() -> flip(a, b), () -> { for (int i = 0; i < 8; i++) chore(); }}) {
                Thread thread = new Thread(work);
                thread.start();
                thread.join();
            }
        }
    }

    static void hostile() {
        Hotwick.setLabel("</script><b>", "\u001b[2J\"');--\n<img src=x onerror=alert(1)>");
        Hotwick.setLabel("thread", "mine");
        Hotwick.setLabel("thread.name", "mine too");
        Hotwick.setLabel("long", "x" + new String(new char[100]).replace('\0', '\u00e9'));
        Hotwick.setLabel("a-key-that-is-longer-than-32-bytes", "refused");
        Hotwick.setLabel("", "refused");
        Hotwick.setSpan("not hex", "refused");
        for (int i = 4; i <= Hotwick.MAX_LABELS; i++) Hotwick.setLabel("key" + i, "value");
        while (goesOn()) cart(100_000);
    }

    static void useCopy() throws Exception {
        URL[] path = {Hotwick.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            loader.loadClass("hotwick.Hotwick").getMethod("setLabel", String.class, String.class)
                .invoke(null, "copy", "gone");
        }
    }

    static void reloads() throws Exception {
        useCopy();
        List<ByteBuffer> buffers = new ArrayList<>();
        for (int round = 0; round < 4; round++) {
            System.gc();
            sleep(20);
            // One of these takes the memory of the copy's page.
            for (int i = 0; i < 8; i++) {
                ByteBuffer buffer = ByteBuffer.allocateDirect(88_640);
                while (buffer.hasRemaining()) buffer.putLong(-1);
                buffers.add(buffer);
            }
        }
        kept = buffers;
        do chore(); while (goesOn());
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("events")) {
            Thread sleeper = new Thread(() -> {
                Hotwick.setLabel("role", "sleeper");
                sleep(3_600_000);
            }, "sleeper");
            sleeper.setDaemon(true);
            sleeper.start();
            while (sleeper.getState() != Thread.State.TIMED_WAITING) Thread.yield();
        }
        if (args[0].equals("late")) {
            System.out.println("WAITING");
            System.in.read();
        }
        endNs = processCpuNs() + (long) (1e9 * (args.length > 1 ? Double.parseDouble(args[1]) : 5));
        System.out.println("READY");
        switch (args[0]) {
            case "events": events(); break;
            case "storm": storm(); break;
            case "reloads": reloads(); break;
            case "hostile": hostile(); break;
            default: serve(args[0].equals("virtual"));
        }
    }
}
