// Prints the nanoseconds of each call of Hotwick.java. A scope sets, and then puts back.
import hotwick.Hotwick;
import java.util.Arrays;
import java.util.function.IntConsumer;

public class Labels {
    static final int BATCHES = 500, CALLS = 10_000;
    static final String[] VALUES = {"/api/cart/items1", "/api/cart/items2", "/api/cart/items3", "/api/cart/items4"};

    static double batch(IntConsumer work) {
        long start = System.nanoTime();
        for (int call = 0; call < CALLS; call++) work.accept(call);
        return (System.nanoTime() - start) / (double) CALLS;
    }

    static void measure(String name, IntConsumer work) {
        for (long end = System.nanoTime() + 1_500_000_000; System.nanoTime() < end; ) batch(work);
        double[] times = new double[BATCHES];
        for (int at = 0; at < BATCHES; at++) times[at] = batch(work);
        Arrays.sort(times);
        System.out.printf("RESULT %s=%.1f%n", name, times[BATCHES / 2]);
        Hotwick.clearLabel("endpoint");
    }

    public static void main(String[] args) {
        Hotwick.setLabel("tenant", "other");
        measure("setLabel", call -> Hotwick.setLabel("endpoint", VALUES[call & 3]));
        measure("label_and_close", call -> Hotwick.label("endpoint", VALUES[call & 3]).close());
        measure("setSpan", call -> Hotwick.setSpan(1, call, call));
        measure("setSpan_from_hex", call -> Hotwick.setSpan("4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"));
    }
}
