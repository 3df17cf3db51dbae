import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * Usage: java Classes copy JAR | link NAMES
 * Copies java.base to JAR; or has the JVM verify each class of a list, and prints those that fail.
 */
public class Classes {
    static void copy(Path jar) throws Exception {
        FileSystem image = FileSystems.getFileSystem(URI.create("jrt:/"));
        Path base = image.getPath("/modules/java.base");
        try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(jar));
             Stream<Path> files = Files.walk(base)) {
            out.setLevel(0);
            for (Path file : (Iterable<Path>) files.filter(Files::isRegularFile)::iterator) {
                out.putNextEntry(new ZipEntry(base.relativize(file).toString()));
                Files.copy(file, out);
            }
        }
    }

    static void link(Path names) throws Exception {
        HotwickProbe.wants = false;
        for (String name : Files.readAllLines(names)) {
            try {
                // HotSpot links a class before it lists its members.
                Class.forName(name, false, Classes.class.getClassLoader()).getConstructors();
            } catch (LinkageError error) {
                System.out.println(name + " " + error.toString().replace('\n', ' '));
            }
        }
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("copy")) copy(Paths.get(args[1]));
        else link(Paths.get(args[1]));
    }
}
