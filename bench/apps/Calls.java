import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Arrays;

/**
 * For each line "BURSTS CALLS PAUSE_MS" on stdin, calls `work` in bursts, and answers with the
 * nanoseconds that a call took in the median burst.
 */
public class Calls {
    static long state = 1;

    static long work(long value, int round) {
        return (value ^ value >>> 29) * 0x2545f4914f6cdd1dL + round;
    }

    static double burst(int calls) {
        long value = state;
        long start = System.nanoTime();
        for (int round = 0; round < calls; round++) value = work(value, round);
        long took = System.nanoTime() - start;
        state = value;
        return (double) took / calls;
    }

    public static void main(String[] args) throws Exception {
        burst(1);
        System.out.println("READY");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = line.split(" ");
            double[] times = new double[Integer.parseInt(words[0])];
            for (int index = 0; index < times.length; index++) {
                times[index] = burst(Integer.parseInt(words[1]));
                Thread.sleep(Integer.parseInt(words[2]));
            }
            Arrays.sort(times);
            System.out.println("ANSWER " + times[times.length / 2]);
        }
    }
}
