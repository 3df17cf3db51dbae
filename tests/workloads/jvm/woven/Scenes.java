import java.util.Arrays;
import java.util.concurrent.Callable;

/** Usage: java Scenes SCENE. Calls woven classes, and prints what they and the bridge got. */
public class Scenes {
    static void show(Callable<Object> call) {
        HotwickProbe.noteCount = 0;
        HotwickProbe.notes = true;
        Object result;
        try {
            result = call.call();
        } catch (Exception error) {
            result = error.getClass().getSimpleName();
        }
        HotwickProbe.notes = false;
        for (int i = 0; i < HotwickProbe.noteCount; i++) {
            System.out.println(Arrays.deepToString(HotwickProbe.noted[i]).replace("java.lang.", ""));
        }
        System.out.println("= " + result);
    }

    static void calls(Subject subject) {
        show(() -> subject.mix(-3, 1L << 33, "text", 0.5f));
        show(() -> new Subject(2));
        show(() -> new Subject(0));
        show(() -> Subject.guarded("lock", 2));
        show(() -> Subject.guarded("lock", 0));
    }

    public static void main(String[] args) throws Exception {
        Subject subject = new Subject("first");
        switch (args[0]) {
            case "calls":
                calls(subject);
                break;
            case "trouble":
                HotwickProbe.trouble = new OutOfMemoryError();
                calls(subject);
                HotwickProbe.trouble = new NoClassDefFoundError();
                calls(subject);
                break;
            case "inject":
                HotwickProbe.injects = true;
                for (Object injected : new Object[] {new IllegalStateException(), "made up", null}) {
                    HotwickProbe.injected = injected;
                    show(() -> subject.mix(0, 1, "", 0) + " " + Subject.guarded("lock", 2));
                }
                HotwickProbe.injects = false;
                break;
            case "overflow":
                Subject.dive();
                System.out.println("= " + Subject.depth + " " + Subject.overflows);
                break;
            case "null":
                try {
                    Subject.rename(null);
                } catch (NullPointerException error) {
                    System.out.println("= " + error + " at " + error.getStackTrace()[0]);
                }
                break;
            case "hot":
                for (int i = 0; i < 20000; i++) {
                    Subject.guarded("lock", 1 + i % 2);
                    new Subject(1).locked(2);
                }
                break;
            default:
                for (int i = 0; i < 3; i++) {
                    Object result = Class.forName(args[0]).getMethod("run", int.class).invoke(null, i);
                    System.out.println("= " + result);
                }
        }
        System.out.println("RESULT missed=" + HotwickProbe.missedCalls + " begun=" + HotwickProbe.begun
            + " finished=" + HotwickProbe.finished + " failed=" + HotwickProbe.failed);
    }
}
