import java.io.*;
import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;

/**
 * Usage: java Reflected, compiled with -parameters
 * Truth: for each line on stdin it calls each work() once, and prints "ANSWER" and what reflection
 * says of their classes. That never changes.
 */
public class Reflected {
    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.TYPE, ElementType.METHOD, ElementType.FIELD, ElementType.PARAMETER})
    @interface Mark { String value() default "plain"; }

    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.TYPE_USE)
    @interface OfType { int value(); }

    @Mark("class")
    static class Marked<T extends Number> extends @OfType(1) Object {
        @Mark("field") @OfType(2) List<T> field;

        Marked(final int first) { }

        @Mark
        @OfType(3) List<T> work(@Mark("parameter") @OfType(4) T amount, final String reason)
                throws IOException {
            return field;
        }
    }

    static Runnable anonymous() {
        return new Runnable() {
            void work(int turns) { }

            public void run() { work(1); }
        };
    }

    static void describe(Class<?> type, List<Object> facts) {
        Collections.addAll(facts, type.toGenericString(), type.getSimpleName(),
                           type.getEnclosingMethod(), type.getEnclosingClass(),
                           type.getAnnotatedSuperclass().getAnnotations(), type.getAnnotations());
        for (Field field : type.getDeclaredFields()) {
            Collections.addAll(facts, field.toGenericString(), field.getAnnotations(),
                               field.getAnnotatedType().getAnnotations());
        }
        List<Executable> members = new ArrayList<>(Arrays.asList(type.getDeclaredMethods()));
        members.addAll(Arrays.asList(type.getDeclaredConstructors()));
        members.sort(Comparator.comparing(Executable::toString));
        for (Executable member : members) {
            Collections.addAll(facts, member.toGenericString(), member.getAnnotations(),
                               member.getAnnotatedReturnType().getAnnotations());
            for (Parameter parameter : member.getParameters()) {
                Collections.addAll(facts, parameter, parameter.getAnnotations(),
                                   parameter.getAnnotatedType().getAnnotations());
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Marked<Integer> marked = new Marked<>(1);
        Runnable anonymous = anonymous();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("READY");
        while (input.readLine() != null) {
            marked.work(1, "none");
            anonymous.run();
            List<Object> facts = new ArrayList<>();
            describe(marked.getClass(), facts);
            describe(anonymous.getClass(), facts);
            System.out.println("ANSWER " + Arrays.deepToString(facts.toArray()));
        }
    }
}
