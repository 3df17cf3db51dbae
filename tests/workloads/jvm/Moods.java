import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;

/**
 * Usage: java Moods
 * Truth: it is idle but for the commands on its input, and prints "DONE" after each.
 *   early MS, late MS   spin in that method
 *   outage N, hiccup N  throw and catch that exception N times
 *   quick N, slow MS    call Cart.total N times, or once for that long
 *   hoard MB, keep MB   allocate in that method, and hold on to it
 *   gorge N             hoard until the heap is exhausted, and let go, N times
 *   collect N           run N full collections
 */
public class Moods {
    static class Outage extends RuntimeException {}
    static class Hiccup extends RuntimeException {}

    static class Cart {
        static int total(int ms) throws InterruptedException {
            if (ms != 0) Thread.sleep(ms);
            return ms;
        }
    }

    static final List<byte[]> HELD = new ArrayList<>();
    static volatile long sink;

    static void spin(int ms) {
        for (long end = System.nanoTime() + ms * 1_000_000L; System.nanoTime() < end; ) {
            for (int i = 0; i < 1000; i++) sink++;
        }
    }
    static void early(int ms) { spin(ms); }
    static void late(int ms) { spin(ms); }
    static void hoard(int mb) { for (int i = 0; i < mb * 64; i++) HELD.add(new byte[16 << 10]); }
    static void keep(int mb) { for (int i = 0; i < mb * 64; i++) HELD.add(new byte[16 << 10]); }

    static void gorge() {
        try {
            hoard(1 << 20);
        } catch (OutOfMemoryError expected) {
            HELD.clear();
        }
    }

    static void fail(boolean outage) {
        try {
            throw outage ? new Outage() : new Hiccup();
        } catch (RuntimeException expected) {
            sink++;
        }
    }

    static void obey(String command, int amount) throws InterruptedException {
        switch (command) {
            case "early": early(amount); break;
            case "late": late(amount); break;
            case "hoard": hoard(amount); break;
            case "keep": keep(amount); break;
            case "gorge": while (amount-- > 0) gorge(); break;
            case "slow": Cart.total(amount); break;
            case "quick": while (amount-- > 0) Cart.total(0); break;
            case "collect": while (amount-- > 0) System.gc(); break;
            default: while (amount-- > 0) fail(command.equals("outage"));
        }
    }

    public static void main(String[] args) throws Exception {
        Cart.total(0);
        System.out.println("READY");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; System.out.println("DONE")) {
            String[] words = line.split(" ");
            obey(words[0], Integer.parseInt(words[1]));
        }
    }
}
