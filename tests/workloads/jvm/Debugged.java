import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntUnaryOperator;

/**
 * Usage: java Debugged SCENE [LIBRARY]
 * Makes known calls and accesses, and prints each outcome after "= ". LIBRARY is debugged.c. Tests
 * find a line by the comment at its end.
 */
public class Debugged {
    static class Account {
        long balance;
    }

    static class Savings extends Account {}

    static class Settings {
        static String mode = "initial";
    }

    static class Late {
        static int first = twice(4);
    }

    static final List<String> sent = new ArrayList<>();
    static int failures;
    static volatile Object garbage;
    final String name = "shop";

    static native long swap(Account account, long value);
    static native int sendFromNative();
    static native int debugCapabilities();

    static void show(Callable<Object> call) {
        try {
            System.out.println("= " + call.call());
        } catch (Exception error) {
            System.out.println("= " + error.getClass().getSimpleName());
        }
    }

    static int twice(int n) {
        return 2 * n;
    }

    String price(int count, long cents, double rate, float tax, char sign, boolean paid, String item) {
        long total = cents / count; // divide
        String label = item + sign; // label
        count = 0;
        item = null;
        return label + total; // priced
    }

    static int countDown(int n) {
        while (n > 0) n--;
        return n;
    }

    static void nothing() {}

    static void descend(int n) {
        if (n > 0) { // test
            descend(n - 1); // deeper
        }
    } // unwound

    static int depth;

    static int dive(String label) {
        depth++;
        return dive(label) + 1;
    }

    static int walk(int rounds) {
        int sum = Late.first; // begin
        for (int i = 0; i < rounds; i++) { // loop
            sum += Math.max(twice(i), // spans
                            twice(1)); // rest
        }
        try {
            sum /= countDown(rounds); // fail
        } catch (ArithmeticException zero) { // caught
            sum++; // mend
        }
        return sum; // end
    }

    static synchronized int send(String text, long times, double share) {
        sent.add(text + times + "/" + share);
        text = null;
        times++;
        share = 0;
        if (failures > 0) throw new IllegalStateException("failure " + failures--);
        return sent.size();
    }

    static Object sendAndKeep(Object kept, int failing) {
        failures = failing;
        sent.clear();
        return send("a", 1, 0.5) + " " + sent + " " + kept;
    }

    static synchronized int asInt() { return 1; }
    static long asLong() { return 1; }
    static float asFloat() { return 1; }
    static double asDouble() { return 1; }
    static char asChar() { return '1'; }
    static String asString() { return "1"; }
    static Object asObject() { return 1; }

    static int[] box(int n) {
        garbage = new byte[20_000];
        if (n % 10 == 9) throw new IllegalStateException();
        Thread.yield();
        return new int[] {n}; // boxed
    }

    /** 800 calls of box, of which 80 throw. */
    static long crowd(ExecutorService pool) throws Exception {
        List<Future<Long>> sums = new ArrayList<>();
        for (int task = 0; task < 8; task++) {
            sums.add(pool.submit(() -> {
                long sum = 0;
                for (int n = 0; n < 100; n++) {
                    try {
                        sum += box(n)[0];
                    } catch (IllegalStateException ninth) {
                        sum--;
                    }
                }
                return sum;
            }));
        }
        long total = 0;
        pool.shutdown();
        for (Future<Long> sum : sums) total += sum.get();
        return total;
    }

    static void fields() throws Exception {
        Account account = new Savings();
        Account none = null;
        Field balance = Account.class.getDeclaredField("balance");
        account.balance = 1;
        show(() -> none.balance = 9);
        show(() -> swap(account, 2));
        balance.setLong(account, 3);
        balance.set(account, 4L);
        show(() -> { balance.set(account, "no number"); return null; });
        show(() -> { balance.setLong("no account", 9); return null; });
        show(() -> balance.get(account));
        show(() -> account.balance);
        Settings.class.getDeclaredField("mode").set(null, "reflected");
        Settings.mode = "direct";
    }

    static void retries() throws Throwable {
        for (int failing : new int[] {0, 1, 0, 2, 1}) show(() -> sendAndKeep("kept", failing));
        sent.clear();
        MethodHandle send = MethodHandles.lookup().findStatic(Debugged.class, "send",
            MethodType.methodType(int.class, String.class, long.class, double.class));
        System.out.println("= " + (int) send.invokeExact("b", 2L, 1.0));
        show(() -> sendFromNative() + " " + Thread.holdsLock(Debugged.class));
    }

    /** Is busy until its input ends. */
    static void spin() throws Exception {
        Account account = new Account();
        System.out.println("READY");
        while (System.in.available() == 0) {
            for (int i = 0; i < 1000; i++) account.balance += twice(1); // spin
        }
        System.out.println("= " + account.balance % 2000);
    }

    public static void main(String[] args) throws Throwable {
        if (args.length > 1) System.load(args[1]);
        switch (args[0]) {
            case "calls":
                Debugged shop = new Debugged();
                show(() -> shop.price(2, 1L << 33, 0.25, 1.5f, '$', true, "tea"));
                show(() -> shop.price(0, 1, 0, 0, '?', false, null));
                show(() -> countDown(5));
                for (int i = 0; i < 3; i++) nothing();
                descend(2);
                show(() -> walk(2));
                IntUnaryOperator doubler = Debugged::twice;
                show(() -> doubler.applyAsInt(21));
                break;
            case "natives":
                show(() -> swap(new Account(), 7));
                show(() -> swap(null, -1));
                int bits = 0;
                for (int i = 0; i < 30_000; i++) bits += Long.reverseBytes(i) == 0 ? 1 : 0;
                System.out.println("= " + bits);
                break;
            case "results":
                show(() -> asInt() + " " + asLong() + " " + asFloat() + " " + asDouble() + " " + asChar()
                    + " " + asString() + " " + asObject() + " " + Thread.holdsLock(Debugged.class));
                break;
            case "capabilities":
                show(() -> twice(0) + debugCapabilities());
                break;
            case "overflow":
                try {
                    dive("down");
                } catch (StackOverflowError full) {
                    System.out.println("= " + depth);
                }
                break;
            case "fields":
                fields();
                break;
            case "retries":
                retries();
                break;
            case "threads":
                show(() -> crowd(Executors.newFixedThreadPool(4)));
                break;
            case "virtual":
                show(() -> crowd((ExecutorService)
                    Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null)));
                break;
            default:
                spin();
        }
    }
}
