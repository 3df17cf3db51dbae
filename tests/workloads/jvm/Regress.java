/**
 * Usage: java Regress ROUNDS PERCENT
 * Truth: parse() and render() take equal CPU time when PERCENT is 100, and render() takes PERCENT
 * of that otherwise. A round is about a millisecond, of random length.
 */
public class Regress {
    static volatile long sink;

    static long parse(long x, int count) {
        for (int i = 0; i < count; i++) { x ^= x << 13; x ^= x >>> 7; x ^= x << 17; }
        return x;
    }

    static long render(long x, int count) {
        for (int i = 0; i < count; i++) { x ^= x << 13; x ^= x >>> 7; x ^= x << 17; }
        return x;
    }

    public static void main(String[] args) {
        int percent = Integer.parseInt(args[1]);
        long x = System.nanoTime() | 1;
        System.out.println("READY");
        for (int round = Integer.parseInt(args[0]); round > 0; round--) {
            int unit = 1000 + (int) (x >>> 53);
            x = render(parse(x, 100 * unit), percent * unit);
        }
        sink = x;
    }
}
