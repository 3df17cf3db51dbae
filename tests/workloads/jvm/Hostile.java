import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;

/**
 * Usage: java Hostile
 * Truth: a thread named TEXT is busy in the method NAME of the class "Type" + NAME, and there throws
 * one of that class, with the message TEXT. Java has no way to write such names, so the class is
 * renamed as it is loaded.
 */
public class Hostile extends ClassLoader {
    static final String NAME = "\"q' \\ &amp \n\t\u001bc\u009b2J\u202e \ud83d\udd25";
    static final String TEXT = NAME + ";\r\u001b[2J</script><img src=x>";

    public static volatile long sink;

    public static class Plain extends RuntimeException implements Runnable {
        public Plain(String message) { super(message); }

        void work() {
            for (int i = 0; i < 50_000_000; i++) sink += i;
            throw new Plain(getMessage());
        }

        @Override
        public void run() {
            try {
                work();
            } catch (RuntimeException expected) {
                sink = 0;
            }
        }
    }

    /** A text of the constant pool, with a byte in each character. */
    static String constant(String text) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new DataOutputStream(bytes).writeUTF(text);
        return bytes.toString("ISO-8859-1");
    }

    public static void main(String[] args) throws Exception {
        byte[] file = Files.readAllBytes(Paths.get(Hostile.class.getResource("Hostile$Plain.class").toURI()));
        byte[] renamed = new String(file, "ISO-8859-1")
                .replace(constant("Hostile$Plain"), constant("Type" + NAME))
                .replace(constant("work"), constant(NAME))
                .getBytes("ISO-8859-1");
        Class<?> type = new Hostile().defineClass(null, renamed, 0, renamed.length);
        System.out.println("READY");
        new Thread((Runnable) type.getConstructor(String.class).newInstance(TEXT), TEXT).start();
    }
}
