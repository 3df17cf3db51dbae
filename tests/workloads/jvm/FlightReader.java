import java.io.PrintStream;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import jdk.jfr.ValueDescriptor;
import jdk.jfr.consumer.RecordedClass;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordedMethod;
import jdk.jfr.consumer.RecordedStackTrace;
import jdk.jfr.consumer.RecordedThread;
import jdk.jfr.consumer.RecordingFile;

/**
 * Usage: java FlightReader FILE.jfr
 * Not a workload: it prints what the JDK's RecordingFile reads, as a line of JSON for each event.
 * A stack is a list of [name, line], the root first; a thread is [tid, name]; times are in ns.
 */
public class FlightReader {
    static String quote(String text) {
        StringBuilder json = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            boolean plain = c >= ' ' && c < 127 && c != '"' && c != '\\';
            if (plain) json.append(c); else json.append(String.format("\\u%04x", (int) c));
        }
        return json.append('"').toString();
    }

    static String spell(Object value) {
        if (value instanceof String) return quote((String) value);
        if (value instanceof Long || value instanceof Integer || value instanceof Boolean) return value.toString();
        if (value instanceof RecordedClass) return quote(((RecordedClass) value).getName());
        if (value instanceof RecordedMethod) {
            RecordedMethod method = (RecordedMethod) value;
            String owner = method.getType().getName();
            return quote(owner.isEmpty() ? method.getName() : owner + "." + method.getName());
        }
        if (value instanceof RecordedThread) {
            RecordedThread thread = (RecordedThread) value;
            return "[" + thread.getOSThreadId() + "," + spell(thread.getJavaName()) + "]";
        }
        if (!(value instanceof RecordedStackTrace)) return "null";
        List<String> frames = new ArrayList<>();
        for (RecordedFrame frame : ((RecordedStackTrace) value).getFrames()) {
            frames.add(0, "[" + spell(frame.getMethod()) + "," + frame.getLineNumber() + "]");
        }
        if (((RecordedStackTrace) value).isTruncated()) frames.add(0, "[\"[truncated]\",0]");
        return frames.toString();
    }

    public static void main(String[] args) throws Exception {
        PrintStream out = new PrintStream(new java.io.BufferedOutputStream(System.out));
        try (RecordingFile file = new RecordingFile(Paths.get(args[0]))) {
            while (file.hasMoreEvents()) {
                RecordedEvent event = file.readEvent();
                out.print("{\"event\":" + quote(event.getEventType().getName()));
                out.print(",\"time_ns\":" + (event.getStartTime().getEpochSecond() * 1_000_000_000 + event.getStartTime().getNano()));
                out.print(",\"duration_ns\":" + event.getDuration().toNanos());
                for (ValueDescriptor field : event.getFields()) {
                    out.print("," + quote(field.getName()) + ":" + spell(event.getValue(field.getName())));
                }
                out.println("}");
            }
        }
        out.flush();
    }
}
