import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;

/**
 * Usage: java -Xmx64m Exhaust heap|storm|threads|metaspace < go
 * Truth: once its input ends, it runs out of that resource, catches the error and goes on.
 *   heap       Once, under hoard(). Then three quarters of the heap are from bulk(), and one from
 *              extra(); all of that is freed straight after. waste() allocates most, and keeps none.
 *   storm      100 times in huge().
 *   threads    Once in spawn().
 *   metaspace  Once in define(), with -XX:MaxMetaspaceSize.
 */
public class Exhaust {
    static volatile Object sink;

    static Object bulk() { return new byte[48 << 10]; }
    static Object extra() { return new long[2 << 10]; }
    static void waste() { sink = new int[32 << 10]; }
    static void huge() { sink = new byte[1 << 30]; }
    static void spawn() { new Thread(null, () -> {}, "vast", 1L << 47).start(); }

    static void hoard() {
        for (List<Object> all = new ArrayList<>(); ; waste()) {
            all.add(bulk());
            all.add(extra());
        }
    }

    static void define() {
        for (List<Object> all = new ArrayList<>(); ; ) {
            all.add(Proxy.newProxyInstance(new ClassLoader() {}, new Class<?>[] {List.class},
                                           (proxy, method, arguments) -> null));
        }
    }

    public static void main(String[] args) throws Exception {
        String mode = args[0];
        System.out.println("READY");
        while (System.in.read() >= 0) {}
        int errors = 0;
        for (int round = mode.equals("storm") ? 100 : 1; round > 0; round--) {
            try {
                if (mode.equals("heap")) hoard();
                if (mode.equals("storm")) huge();
                if (mode.equals("threads")) spawn();
                if (mode.equals("metaspace")) define();
            } catch (OutOfMemoryError e) {
                errors++;
            }
        }
        System.gc();
        System.out.print("RESULT errors=");
        System.out.println(errors);
    }
}
