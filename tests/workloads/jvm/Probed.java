import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Usage: java Probed, with lines "REQUEST N" on stdin. Each is answered with "ANSWER result".
 * Truth: nothing runs but for a request, which makes the calls that `serve` shows. Probed.cs makes
 * the same calls with the same values.
 */
public class Probed {
    enum Colour { Red, Green }

    static class Order {
        String id;
        List<Integer> items = new ArrayList<>();
        Map<String, Integer> prices = new HashMap<>();
        Colour colour;
        double weight;
        Order parent;
    }

    static class Account {
        long balance;

        void deposit(long amount) {
            balance += amount;
        }

        long read() {
            return balance;
        }
    }

    static class Late {
        static int twice(int number) {
            return 2 * number;
        }
    }

    static String shop = "corner";
    static final Account account = new Account();

    static int add(int left, int right) {
        return left + right;
    }

    static int check(int number) {
        if (number % 10 == 0) throw new IllegalStateException("bad " + number);
        return number;
    }

    static void nap(int millis) throws InterruptedException {
        Thread.sleep(millis);
    }

    static String describe(Order order) {
        return order.items.size() > 150 ? null : order.id;
    }

    static String echo(String text) {
        return text;
    }

    static int total(int[] prices) {
        int sum = 0;
        for (int index = 0; index < prices.length; index++) {
            sum += prices[index] * (sum + 1); // adding
        }
        return sum;
    }

    static int stages(int millis) throws InterruptedException {
        int result = add(millis, 1); // first
        if (millis > 0) { // choosing
            nap(millis); // napping
        }
        return add(result, millis); // last
    }

    static int viaLeft(int path) {
        return (path & 2) == 0 ? add(path, 0) : viaInner(path);
    }

    static int viaRight(int path) {
        return (path & 2) == 0 ? add(path, 0) : viaInner(path);
    }

    static int viaInner(int path) {
        return add(path, 0) + 1;
    }

    /** The two low bits of add's first argument tell its callers. */
    static int wander(int count) throws InterruptedException {
        int dice = 1;
        for (int round = 0; round < count; round++) {
            dice = dice * 1103515245 + 12345;
            int path = dice >>> 16;
            dice += (path & 1) == 0 ? viaLeft(path) : viaRight(path);
            if (round % 200 == 0) Thread.sleep(1);
        }
        return count;
    }

    static Order order(int size) {
        Order order = new Order();
        order.id = "order-" + size;
        for (int item = 0; item < size; item++) order.items.add(item);
        order.prices.put("tea", size);
        order.colour = size % 2 == 0 ? Colour.Red : Colour.Green;
        order.weight = size / 4.0;
        return order;
    }

    static long addAll(int count) {
        long sum = 0;
        for (int number = 0; number < count; number++) sum += add(number, 1);
        return sum;
    }

    static String checkAll(int count) {
        int failures = 0;
        String last = "";
        for (int number = 1; number <= count; number++) {
            try {
                check(number);
            } catch (RuntimeException failure) {
                failures++;
                last = failure.getClass().getSimpleName() + " " + failure.getMessage();
            }
        }
        return failures + " " + last;
    }

    static int addOnThreads(int count) throws InterruptedException {
        Thread[] threads = new Thread[4];
        for (int index = 0; index < threads.length; index++) {
            threads[index] = new Thread(() -> addAll(count));
            threads[index].start();
        }
        for (Thread thread : threads) thread.join();
        return threads.length * count;
    }

    static Object serve(String request, int number) throws InterruptedException {
        switch (request) {
            case "add":
                return addAll(number);
            case "threads":
                return addOnThreads(number);
            case "wander":
                return wander(number);
            case "check":
                return checkAll(number);
            case "nap":
                long start = System.nanoTime();
                nap(number);
                return System.nanoTime() - start;
            case "describe":
                for (int size = 0; size < number; size++) describe(order(size));
                return number;
            case "echo":
                StringBuilder text = new StringBuilder("größer \uD83D\uDD25\n\u001b[31m\"");
                for (int count = 0; count < number; count++) text.append('x');
                return echo(text.toString()).length();
            case "total":
                return total(new int[] {1, 2, number});
            case "stages":
                return stages(number);
            case "deposit":
                account.deposit(number);
                return account.read();
            case "late":
                return Late.twice(number);
            default:
                throw new IllegalArgumentException(request);
        }
    }

    public static void main(String[] args) throws Exception {
        order(1);
        System.out.println("READY");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = line.split(" ");
            System.out.println("ANSWER " + serve(words[0], Integer.parseInt(words[1])));
        }
    }
}
