/** What Scenes calls, once it is woven. Tests know its line numbers. */
public class Subject {
    static int depth, overflows;
    float share;
    String name;

    Subject(int divisor) {
        this(divisor > 99 ? null : "n" + 6 / divisor);
    }

    Subject(String name) {
        this.name = name;
    }

    double mix(int small, long large, String text, float share) {
        small = 0;
        text = null;
        this.share = share;
        return large + this.share;
    }

    static String guarded(Object lock, int divisor) {
        synchronized (lock) {
            try {
                return new String(
                    new char[6 / divisor]).replace('\0', '#');
            } catch (ArithmeticException zero) {
                return "zero";
            } finally {
                depth++;
            }
        }
    }

    synchronized int locked(int rounds) {
        for (int i = 0; i < rounds; i++) {
            synchronized (name) {
                if (i == depth) return i;
            }
        }
        return -1;
    }

    static void rename(Subject subject) {
        subject.name =
            String.valueOf(depth);
    }

    /** It ends with one overflow and a depth of 0, unless something but its call overflows. */
    static void dive() {
        depth++;
        try {
            dive();
        } catch (StackOverflowError full) {
            overflows++;
        }
        depth--;
    }

    @Override
    public String toString() {
        return "subject";
    }
}
