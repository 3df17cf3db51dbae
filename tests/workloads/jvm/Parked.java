import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Usage: java Parked [crowd [depth]]   (JDK 21 or later)
 * Truth: from READY to the first line of stdin, these virtual threads are parked, each under handle() and
 * 11 descend() frames: 1 in accepts(), 2 in locks(), 3 in sleeps(), 4 of an executor in executed(),
 * 5 of a pool in pooled(), 6 of main's scope in scoped(), 7 of a virtual thread's scope in nested(),
 * and `crowd` in crowded(). One more spins on a carrier in spins(). Then it lets the crowd
 * finish, prints how many of those threads are still in the heap, and waits for the end of stdin.
 * With `depth`, so many more are each in the scope of the one before, in nest().
 */
public class Parked {
    static final ConcurrentLinkedQueue<Thread> threads = new ConcurrentLinkedQueue<>();
    static final CountDownLatch never = new CountDownLatch(1), end = new CountDownLatch(1);
    static final ReentrantLock lock = new ReentrantLock();
    static volatile boolean spinning;

    interface Work { void run() throws Exception; }

    static void accepts() throws IOException { new ServerSocket(0, 1, InetAddress.getLoopbackAddress()).accept(); }
    static void locks() { lock.lock(); }
    static void sleeps() throws InterruptedException { Thread.sleep(1_000_000_000); }
    static void executed() throws InterruptedException { never.await(); }
    static void pooled() throws InterruptedException { never.await(); }
    static void scoped() throws InterruptedException { never.await(); }
    static void nested() throws InterruptedException { never.await(); }
    static void crowded() throws InterruptedException { end.await(); }
    static void spins() { for (spinning = true; spinning; ) Thread.onSpinWait(); }

    static void descend(int n, Work work) throws Exception {
        if (n == 0) work.run(); else descend(n - 1, work);
    }
    static void handle(Work work) {
        threads.add(Thread.currentThread());
        try { descend(10, work); } catch (Exception e) { throw new IllegalStateException(e); }
    }

    // The class is a preview, and is opened in another way from JDK 25 on.
    static void forkInScope(int count, Work work) {
        try {
            Class<?> type = Class.forName("java.util.concurrent.StructuredTaskScope");
            Object scope = type.isInterface() ? type.getMethod("open").invoke(null) : type.getConstructor().newInstance();
            java.util.concurrent.Callable<Object> task = () -> { handle(work); return null; };
            while (count-- > 0) type.getMethod("fork", java.util.concurrent.Callable.class).invoke(scope, task);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    static void nest(int depth) throws InterruptedException {
        if (depth > 1) forkInScope(1, () -> nest(depth - 1));
        never.await();
    }

    static void start(int count, Work work) {
        while (count-- > 0) Thread.startVirtualThread(() -> handle(work));
    }

    // A thread can also park for a moment on its way, so it must be seen where it stays.
    static boolean hasSettled(Thread thread) {
        StackTraceElement[] stack = thread.getStackTrace();
        return thread.getState().name().endsWith("WAITING") && stack.length > 0 && stack[0].getMethodName().contains("park");
    }

    static List<WeakReference<Thread>> runCrowd(int crowd) throws Exception {
        ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor();
        for (int i = 0; i < crowd; i++) executor.execute(() -> handle(Parked::crowded));
        while (threads.size() < crowd) Thread.sleep(10);
        return threads.stream().map(WeakReference::new).toList();
    }

    public static void main(String[] args) throws Exception {
        int crowd = args.length > 0 ? Integer.parseInt(args[0]) : 0;
        List<WeakReference<Thread>> members = runCrowd(crowd);
        lock.lock();
        start(1, Parked::accepts);
        start(2, Parked::locks);
        start(3, Parked::sleeps);
        ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor();
        for (int i = 0; i < 4; i++) executor.execute(() -> handle(Parked::executed));
        ExecutorService pool = Executors.newCachedThreadPool(Thread.ofVirtual().factory());
        for (int i = 0; i < 5; i++) pool.execute(() -> handle(Parked::pooled));
        forkInScope(6, Parked::scoped);
        Thread.startVirtualThread(() -> {
            forkInScope(7, Parked::nested);
            while (true) LockSupport.park();
        });
        int depth = args.length > 1 ? Integer.parseInt(args[1]) : 0;
        if (depth > 0) start(1, () -> nest(depth));
        while (threads.size() < crowd + depth + 28) Thread.sleep(10);
        for (Thread thread; (thread = threads.poll()) != null; ) {
            while (!hasSettled(thread)) Thread.sleep(1);
        }
        Thread.startVirtualThread(Parked::spins);
        while (!spinning) Thread.sleep(1);
        System.out.println("READY");

        System.in.read();
        spinning = false;
        end.countDown();
        // Each carrier and the profiler may have one in hand for a moment.
        long left = members.size();
        for (int tries = 0; left > 0 && tries < 200; tries++) {
            Thread.sleep(50);
            System.gc();
            left = members.stream().filter(member -> !member.refersTo(null)).count();
        }
        System.out.println("RESULT left=" + left);
        while (System.in.read() >= 0) {}
        System.exit(0);
    }
}
