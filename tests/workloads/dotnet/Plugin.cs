// Plugin: collectible code that has inlined a method which lasts.
// Usage: Plugin
// Truth: for each line of input, a collectible copy of Visitor.Visit calls Complex.Conjugate 1,000
// times. After the line "new" a fresh copy does; else the one that was compiled before READY.
using System;
using System.Numerics;
using System.Runtime.Loader;

public static class Visitor
{
    public static double Visit()
    {
        var number = new Complex(1, 2);
        for (int i = 0; i < 1000; i++) number = Complex.Conjugate(number);
        return number.Imaginary;
    }
}

static class Plugin
{
    static Func<double> Load() => new AssemblyLoadContext(null, isCollectible: true)
        .LoadFromAssemblyPath(typeof(Visitor).Assembly.Location)
        .GetType(nameof(Visitor)).GetMethod("Visit").CreateDelegate<Func<double>>();

    static void Main()
    {
        var visit = Load();
        visit();
        Console.WriteLine("READY");
        while (Console.ReadLine() is string line) Console.WriteLine($"ANSWER {(line == "new" ? Load() : visit)()}");
    }
}
