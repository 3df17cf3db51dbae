/**
 * Usage: java Suspended   (up to JDK 19)
 * Truth: four threads call take() for ever. It answers two requests:
 *   suspend   stops each of them inside a native method, as a debugger may, and so needs a probe on take()
 *   threads   the number of the JVM's threads whose names begin with "hotwick"
 */
public class Suspended {
    static volatile Object sink;

    static void take(Object[] rows) { sink = rows; }

    @SuppressWarnings({"deprecation", "removal"})
    static void suspendInNativeMethod(Thread thread) throws InterruptedException {
        for (;; thread.resume(), Thread.sleep(1)) {
            thread.suspend();
            if (thread.getStackTrace()[0].isNativeMethod()) return;
        }
    }

    public static void main(String[] args) throws Exception {
        Object[] rows = {new Object[] {"a", "b", 1, 2}, new Object[] {"c", "d", 3, 4}};
        Thread[] threads = new Thread[4];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> { for (;;) take(rows); });
            threads[i].setDaemon(true);
            threads[i].start();
        }
        System.out.println("READY");
        for (java.util.Scanner input = new java.util.Scanner(System.in); input.hasNextLine(); ) {
            if (input.nextLine().equals("suspend")) {
                for (Thread thread : threads) suspendInNativeMethod(thread);
            }
            System.out.println("ANSWER " + Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getName().startsWith("hotwick")).count());
        }
    }
}
