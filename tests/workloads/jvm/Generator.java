// Generator: runs the code of ../native/generator.c.   Usage: Generator LIBRARY SECONDS OTHER_KEYS
// Truth: the names are given before READY. It spends SECONDS of CPU time in before(), regenerates,
// and spends half as much in after().
import java.lang.management.ManagementFactory;

public class Generator {
    static native void generate(int otherKeys);
    static native void regenerate();
    static native void run();

    static double cpuSeconds() { return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() / 1e9; }
    static void before(double end) { while (cpuSeconds() < end) run(); }
    static void after(double end) { while (cpuSeconds() < end) run(); }

    public static void main(String[] args) {
        System.load(args[0]);
        generate(Integer.parseInt(args[2]));
        System.out.println("READY");
        before(cpuSeconds() + Double.parseDouble(args[1]));
        regenerate();
        after(cpuSeconds() + Double.parseDouble(args[1]) / 2);
    }
}
