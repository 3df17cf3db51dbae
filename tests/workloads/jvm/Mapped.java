// Mapped: spends its time in each kind of code that the JVM generates, until its input ends.
// Each line of input is a command, and is answered by "DONE n":
//   late     from now on, also spin in Mapped.late, which has never run before
//   unload   spin in classes Churn0, Churn1, ... which are unloaded one by one
// Truth: main never returns, so it runs as OSR code; dispatch calls through vtable stubs and copies
// arrays in a stub; and with -XX:CompileCommand=exclude,Mapped::cold, cold is interpreted.
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.InputStreamReader;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.LongUnaryOperator;

public class Mapped {
    interface Shape { long area(long x); }
    static class Square implements Shape { public long area(long x) { return x * x; } }
    static class Strip implements Shape { public long area(long x) { return x + 7; } }
    static class Dot implements Shape { public long area(long x) { return x ^ 3; } }

    static final int GENERATIONS = 30;
    static final Shape[] SHAPES = {new Square(), new Strip(), new Dot()};
    static final long[] FROM = new long[8192], TO = new long[8192];
    static long sink;

    static long arithmetic(long x) {
        for (int i = 0; i < 40_000; i++) x = x * 31 + (x >> 7);  // HOT LINE
        return x;
    }

    static long dispatch(long x) {
        for (int i = 0; i < 5_000; i++) x += SHAPES[i % 3].area(x);
        for (int i = 0; i < 8; i++) System.arraycopy(FROM, i, TO, 0, 8000);
        return x;
    }

    static long cold(long x) {
        for (int i = 0; i < 1_000; i++) x = x * 31 + i;
        return x;
    }

    static long late(long x) {
        for (int i = 0; i < 200_000; i++) x = x * 33 + (x >> 5);
        return x;
    }

    static class Loader extends ClassLoader {
        // A copy of Churn under another name.
        LongUnaryOperator make(String name) throws Exception {
            DataInputStream in = new DataInputStream(Mapped.class.getResourceAsStream("Churn.class"));
            byte[] bytes = new byte[in.available()];
            in.readFully(bytes);
            ByteArrayOutputStream spelled = new ByteArrayOutputStream();
            new DataOutputStream(spelled).writeUTF(name);
            bytes = new String(bytes, "ISO-8859-1").replace("\0\5Churn", spelled.toString("ISO-8859-1"))
                .getBytes("ISO-8859-1");
            java.lang.reflect.Constructor<?> make = defineClass(name, bytes, 0, bytes.length).getDeclaredConstructor();
            make.setAccessible(true);
            return (LongUnaryOperator) make.newInstance();
        }
    }

    static void spinIn(String name) throws Exception {
        LongUnaryOperator spin = new Loader().make(name);
        for (int i = 0; i < 20; i++) sink += spin.applyAsLong(sink);
    }

    public static void main(String[] arguments) throws Exception {
        ConcurrentLinkedQueue<String> commands = new ConcurrentLinkedQueue<>();
        new Thread(() -> {
            new BufferedReader(new InputStreamReader(System.in)).lines().forEach(commands::add);
            commands.add("end");
        }).start();
        LongUnaryOperator odd = new Loader().make("two\nlines\u001b");
        sink += odd.applyAsLong(sink);
        boolean late = false;
        for (int round = 0, done = 0; ; round++) {
            sink += arithmetic(sink) + dispatch(sink) + cold(sink);
            if (late) sink += late(sink);
            if (round == 5_000) System.out.println("READY");
            String command = commands.poll();
            if (command == null) continue;
            if (command.equals("end")) break;
            late |= command.equals("late");
            for (int generation = 0; command.equals("unload") && generation < GENERATIONS; generation++) {
                spinIn("Churn" + generation);
                System.gc();
            }
            System.out.println("DONE " + ++done);
        }
        sink += odd.applyAsLong(sink);
    }
}

class Churn implements LongUnaryOperator {
    public long applyAsLong(long x) {
        for (int i = 0; i < 2_000_000; i++) x = x * 31 + (x >> 3);
        return x;
    }
}
