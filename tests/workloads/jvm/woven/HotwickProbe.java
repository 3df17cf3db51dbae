package java.lang;

/** Stands in for the agent's bridge, with code that calls nothing and so is safe to reach from all. */
public final class HotwickProbe {
    public static int missedCalls, begun, finished, failed;
    /** Whether the slow paths are taken, and whether they note what they get. */
    public static boolean wants = true, notes, injects;
    /** If not null, every call throws it. */
    public static Error trouble;
    public static Object injected;
    public static final Object[][] noted = new Object[1000][];
    public static int noteCount;

    private static void note(String what, long number, Object objects, Object numbers, Object more) {
        if (trouble != null) throw trouble;
        if (notes) noted[noteCount++] = new Object[] {what, new long[] {number}, objects, numbers, more};
    }

    private static boolean pass(int site, boolean answer) {
        if (trouble != null) throw trouble;
        if (site != 0x7abc8def) missedCalls = Integer.MIN_VALUE;
        return answer;
    }

    public static long begin(int site) {
        if (trouble != null) throw trouble;
        begun++;
        return 1L << 40;
    }

    public static long finish(int site, long start, boolean threw) {
        if (!pass(site, start == 1L << 40)) return 0;
        finished++;
        if (threw) failed++;
        return wants ? 1L << 41 : 0;
    }

    public static void called(int site, long ticket, Object[] objects, long[] numbers, Throwable thrown) {
        note("called", ticket >> 41, objects, numbers, thrown);
    }

    public static int beginStep(int site) { return pass(site, wants) ? 7 : 0; }
    public static void stepLine(int token, int line) { note("line", line, null, null, null); }

    public static void endStep(int site, int token, Object[] objects, long[] numbers, Throwable thrown) {
        note("stepped", token, objects, numbers, thrown);
    }

    public static boolean wanted(int site) { return pass(site, wants); }

    public static void log(int site, int line, Object[] objects, long[] numbers) {
        note("log", line, objects, numbers, null);
    }

    public static void watchObject(int site, int write, Object owner, Object value) {
        note(write == 1 ? "write" : "read", 0, owner, null, value);
    }

    public static void watchLong(int site, int write, Object owner, long value) {
        note(write == 1 ? "write" : "read", value, owner, null, null);
    }

    public static void watchDouble(int site, int write, Object owner, double value) {
        watchLong(site, write, owner, doubleBits(value));
    }

    public static boolean inject(int site, Object[] objects, long[] numbers) {
        note("inject", 0, objects, numbers, null);
        return pass(site, injects);
    }

    public static Object injectedObject(int site) { return injected; }
    public static long injectedLong(int site) { return 42; }
    public static double injectedDouble(int site) { return 4.5; }
    public static Throwable injectedThrowable(int site) { return (Throwable) injected; }
    /** In hundredths, which are easier to read than bits. */
    public static long floatBits(float value) { return (long) (value * 100); }
    public static long doubleBits(double value) { return (long) (value * 100); }
}
