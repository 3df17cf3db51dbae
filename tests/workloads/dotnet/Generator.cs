// Generator: runs the code of ../native/generator.c.   Usage: Generator LIBRARY SECONDS OTHER_KEYS
// Truth: the names are given before READY. It spends SECONDS of CPU time in Before, regenerates,
// and spends half as much in After.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class Generator
{
    const int ThreadCpuClock = 3;

    [DllImport("libc")] static extern int clock_gettime(int clock, long[] time);
    [DllImport("generator")] static extern void generate(int otherKeys);
    [DllImport("generator")] static extern void regenerate();
    [DllImport("generator")] static extern void run();

    static double CpuSeconds()
    {
        var time = new long[2];
        clock_gettime(ThreadCpuClock, time);
        return time[0] + time[1] / 1e9;
    }

    [MethodImpl(MethodImplOptions.NoInlining)] static void Before(double end) { while (CpuSeconds() < end) run(); }
    [MethodImpl(MethodImplOptions.NoInlining)] static void After(double end) { while (CpuSeconds() < end) run(); }

    static void Main(string[] args)
    {
        NativeLibrary.SetDllImportResolver(typeof(Generator).Assembly,
            (name, _, _) => name == "generator" ? NativeLibrary.Load(args[0]) : 0);
        generate(int.Parse(args[2]));
        Console.WriteLine("READY");
        Before(CpuSeconds() + double.Parse(args[1]));
        regenerate();
        After(CpuSeconds() + double.Parse(args[1]) / 2);
    }
}
