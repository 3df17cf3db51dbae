/**
 * Usage: java Visitors LIBRARY   (that of visitors.c; set MALLOC_ARENA_MAX=1)
 * Truth: it answers each request with the number of bytes of its pattern that have changed, which is 0.
 *   arrive    200 native threads attach to the JVM.
 *   leave     They detach. Then it fills much of the C heap's free memory, theirs too, with the pattern.
 *   look      Nothing more.
 */
public class Visitors {
    static native void arrive();
    static native void leave();
    static native int damage();

    public static void main(String[] args) {
        System.load(args[0]);
        System.out.println("READY");
        for (java.util.Scanner input = new java.util.Scanner(System.in); input.hasNextLine(); ) {
            String request = input.nextLine();
            if (request.equals("arrive")) arrive();
            if (request.equals("leave")) leave();
            System.out.println("ANSWER " + damage());
        }
    }
}
