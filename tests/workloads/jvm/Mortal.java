import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Usage: java Mortal, and then "exit", "halt", "grow" or "return" on stdin.
 * Truth: the first two end with code 7. "grow" fills 600 MB outside the heap, a little at a time.
 */
public class Mortal {
    static final List<ByteBuffer> KEPT = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        String self = new java.io.File("/proc/self").getCanonicalFile().getName();
        System.out.println("RESULT pid=" + self + "\nREADY");
        String word = new BufferedReader(new InputStreamReader(System.in)).readLine();
        if (word.equals("exit")) System.exit(7);
        if (word.equals("halt")) Runtime.getRuntime().halt(7);
        while (word.equals("grow") && KEPT.size() < 300) {
            KEPT.add(ByteBuffer.allocateDirect(2 << 20));
            Thread.sleep(15);
        }
    }
}
