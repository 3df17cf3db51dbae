// Borrowed: runs one precompiled method of a copy of System.Runtime.Numerics.
// Usage: Borrowed PATH
// Truth: without tiered compilation, Main calls Complex.Sqrt of that file for a second.
using System;
using System.Diagnostics;
using System.Numerics;
using System.Runtime.Loader;

static unsafe class Borrowed
{
    static void Main(string[] args)
    {
        var sqrt = (delegate*<Complex, Complex>)new AssemblyLoadContext(null).LoadFromAssemblyPath(args[0])
            .GetType("System.Numerics.Complex").GetMethod("Sqrt").MethodHandle.GetFunctionPointer();
        Console.WriteLine("READY");
        for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < 1000;)
        {
            for (int i = 0; i < 1000; i++) sqrt(new Complex(i, 1));
        }
    }
}
