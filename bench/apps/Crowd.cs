// Usage: Crowd BUSY IDLE DEPTH   (it runs until its input ends)
// Each busy thread calls every() over and over, DEPTH frames deep; the others never wake. A line of
// input is answered with the calls so far, and the time in nanoseconds. measures/crowd.py adds the methods.
using System;
using System.Diagnostics;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;

static class Crowd
{
    const MethodImplOptions Optimised = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;
    const int Line = 16;  // Keeps the threads' counts in cache lines of their own.

    // METHODS

    [MethodImpl(Optimised)]
    static long Descend(int depth, long x) => (depth > 1 ? Descend(depth - 1, x) : every(x)) | 1;

    static void Start(ThreadStart work) => new Thread(work, 512 << 10) { IsBackground = true }.Start();

    static void Main(string[] args)
    {
        int busy = int.Parse(args[0]), idle = int.Parse(args[1]), depth = int.Parse(args[2]);
        var calls = new long[busy * Line];
        Descend(depth, 1);
        for (int i = 0; i < idle; i++) Start(() => Thread.Sleep(Timeout.Infinite));
        for (int i = 0; i < busy; i++)
        {
            int own = i * Line;
            Start(() => { for (long x = 1; ; Interlocked.Increment(ref calls[own])) x = Descend(depth, x); });
        }
        Console.WriteLine("READY");
        while (Console.ReadLine() != null) Console.WriteLine($"CALLS {calls.Sum()} {Stopwatch.GetTimestamp()}");
    }
}
