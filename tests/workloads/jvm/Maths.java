/**
 * Usage: java Maths [seconds]
 * Truth: main > round > powers or sines spends its time in Math's built-ins, which the interpreter
 * calls with no frame of its own. Large angles take a path that needs many registers.
 */
public class Maths {
    static volatile double sink;

    static double powers(double x) { return Math.pow(1.5, x) + Math.log(x) + Math.exp(x); }
    static double sines(double x) { return Math.sin(x) + Math.cos(x * 1e30) + Math.tan(x * 1e30); }
    static double round(double x) { return powers(x) + sines(x); }

    public static void main(String[] args) {
        double seconds = args.length > 0 ? Double.parseDouble(args[0]) : 5;
        System.out.println("READY");
        for (long start = System.nanoTime(); System.nanoTime() - start < seconds * 1e9; ) {
            for (int i = 1; i < 100; i++) sink = round(i * 0.37);
        }
    }
}
