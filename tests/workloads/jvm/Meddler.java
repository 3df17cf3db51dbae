import java.io.*;
import java.lang.instrument.*;
import java.nio.file.*;
import java.security.ProtectionDomain;

/**
 * Usage: java -javaagent:JAR=loading|always|once|never Meddler, and then requests on stdin.
 * Truth: as an agent it changes Work.answer() from 0x1234 to 0x4321. With `loading` it cannot
 * retransform, and with `once` it can, but does not repeat its edit. Each request ends with one
 * call of that method, and prints "ANSWER edited" or "ANSWER original". Before that, `retransform`
 * and `redefine` do that to the class, and `replace` redefines it with the edit.
 */
public class Meddler {
    static Instrumentation instrumentation;

    static class Work {
        static int answer() { return 0x1234; }
    }

    static byte[] edit(byte[] file) {
        for (int i = 0; i < file.length - 2; i++) {
            if (file[i] == 0x11 && file[i + 1] == 0x12 && file[i + 2] == 0x34) {  // sipush
                file[i + 1] = 0x43;
                file[i + 2] = 0x21;
            }
        }
        return file;
    }

    public static void premain(String edits, Instrumentation given) {
        instrumentation = given;
        if (edits.equals("never")) return;
        instrumentation.addTransformer(new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String name, Class<?> loaded,
                                    ProtectionDomain domain, byte[] file) {
                boolean skips = loaded != null && edits.equals("once");
                return "Meddler$Work".equals(name) && !skips ? edit(file.clone()) : null;
            }
        }, !edits.equals("loading"));
    }

    public static void main(String[] args) throws Exception {
        Path file = Paths.get(Work.class.getResource("Meddler$Work.class").toURI());
        new Work();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("READY");
        for (String request; (request = input.readLine()) != null;) {
            byte[] bytes = Files.readAllBytes(file);
            if (request.equals("retransform")) instrumentation.retransformClasses(Work.class);
            if (request.equals("replace")) edit(bytes);
            if (request.equals("replace") || request.equals("redefine")) {
                instrumentation.redefineClasses(new ClassDefinition(Work.class, bytes));
            }
            System.out.println("ANSWER " + (Work.answer() == 0x4321 ? "edited" : "original"));
        }
    }
}
